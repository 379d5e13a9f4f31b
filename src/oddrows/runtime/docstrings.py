"""Passages that several docstrings share."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

Documented = TypeVar("Documented")

_NAMES = re.compile(r"^( *)\{([\w, ]+)\}$", re.MULTILINE)


def sharing(passages: Mapping[str, str]) -> Callable[[Documented], Documented]:
    """Make a decorator that replaces a docstring's line `{one, two}` by those passages."""

    def expanded(match: re.Match[str]) -> str:
        text = "\n".join(passages[name] for name in match[2].split(", "))
        return match[1] + text.replace("\n", "\n" + match[1])

    def fill(documented: Documented) -> Documented:
        if documented.__doc__:  # python -OO has none
            documented.__doc__ = _NAMES.sub(expanded, documented.__doc__)
        return documented

    return fill
