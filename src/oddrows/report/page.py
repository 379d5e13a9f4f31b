"""One HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment


def render_page(content: Mapping[str, Any]) -> str:
    """The page's policy lets only its own script run, whatever the table holds."""
    script = "\n".join(map(_asset, ("charts.js", "page.js")))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _render(
        "page.html", content=content, script=script, digest=digest, style=_asset("page.css")
    )


def render_table(verdict: str, rows: Sequence[tuple[int, float, bool, str]]) -> str:
    """For a notebook."""
    return _render("notebook.html", verdict=verdict, rows=rows)


def _render(template: str, **values: Any) -> str:
    environment = Environment(autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_asset(template)).render(values)


def _asset(name: str) -> str:
    return files("oddrows.report").joinpath(name).read_text("utf-8")
