"""One HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader
from jinja2.utils import htmlsafe_json_dumps

# The scripts share one scope, in this order.
_SHARED = "dom", "memory", "axes", "chart", "density", "methods"
_DECIDING = "typing", "decisions", "controls", "bulk", "download", "rules", "progress"
_REVIEW = "findings", "search", *_DECIDING, "choices", "table", "detail", "history"
_SCRIPTS = {"review": (*_SHARED, *_REVIEW, "review"), "clusters": (*_SHARED, "clusters")}
_STYLES = {"review": ("page", "review"), "clusters": ("page",)}


def render_page(content: Mapping[str, Any]) -> str:
    """The page's policy lets only its own script run, whatever the table holds."""
    page = content["page"]
    script = "\n".join(_asset("scripts", f"{name}.js") for name in _SCRIPTS[page])
    data = htmlsafe_json_dumps(content, separators=(",", ":"), allow_nan=False)
    return _render(
        f"{page}.html",
        content=content,
        data=data,
        run=_digest(data),
        script=script,
        digest=_digest(script),
        style="\n".join(_asset("templates", f"{name}.css") for name in _STYLES[page]),
    )


def render_table(verdict: str, rows: Sequence[tuple[int, float, bool, str]]) -> str:
    """For a notebook."""
    return _render("notebook.html", verdict=verdict, rows=rows)


def _render(template: str, **values: Any) -> str:
    loader = FunctionLoader(lambda name: _asset("templates", name))
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True)
    return environment.get_template(template).render(values)


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _asset(folder: str, name: str) -> str:
    return (files("oddrows.report") / folder / name).read_text("utf-8")
