"""The address of a database server. It may hold a password, so no message repeats it."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from oddrows.runtime.messages import InputError

# Also one that `Path` has cut to a single slash, and libpq's other form, of keywords.
_LIKE_ADDRESS = re.compile(
    r"^\s*[a-z][\w+.:-]+://|^postgres[\w+]*:/|^[a-z][\w+]+:/[^/]*:.*@|(^|[\s;?&])password\s*=",
    re.IGNORECASE,
)
# Stricter than libpq, which would take part of a password that holds @, / or ? for a host's name.
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/?]*))?@)?"
    r"(?P<place>(?:(?:\[[^]@/?]+\]|[^][:@/?,&=]*)(?::\d*)?(?:,|(?=[/?]|$)))+(?:/[^@?&=]*)?)"
    r"(?:\?(?P<query>(?:[^@&=]+=[^@&=]*(?:&|$))*))?"
)
_SECRET = re.compile(r"password|secret|_key$", re.IGNORECASE)

MALFORMED = (
    "the address must have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE; "
    "percent-encode any @, /, ?, &, =, % or space within a part, as %40 for @"
)


def is_address(item: object) -> bool:
    if not isinstance(item, str | os.PathLike):
        return False
    # A folder of Parquet files may have a partition of any name.
    return bool(_LIKE_ADDRESS.search(str(item))) and not os.path.exists(item)  # noqa: PTH110


class Address:
    """A PostgreSQL address. As text it has no password, and only `whole` does."""

    def __init__(self, given: str | os.PathLike[str]) -> None:
        if not isinstance(given, str):
            raise InputError("give a database's address as a str, because a Path changes its //")
        if not (match := _POSTGRES.fullmatch(given)):
            scheme = re.match(r"(?!postgres)([\w+]+)://", given)
            if not scheme:
                raise InputError(MALFORMED)
            raise InputError(
                f"cannot read from a {scheme[0]} address; "
                "give a path, or an s3://, gs://, abfs:// or postgresql:// address"
            )
        self.whole = "postgresql://" + given.partition("://")[2]
        self._secrets, self._settings = {match["password"] or ""}, []
        for pair in filter(None, (match["query"] or "").split("&")):
            name, _, value = pair.partition("=")
            if _SECRET.search(unquote(name)):
                self._secrets.add(value)
            else:
                self._settings.append(pair)
        user = f"{match['user']}@" if match["user"] else ""
        self.label = f"postgresql://{user}{match['place']}"

    def __str__(self) -> str:
        return "?".join(filter(None, [self.label, "&".join(self._settings)]))

    def scrubbed(self, text: str) -> str:
        """A driver's message without the passwords, as they were written or as they were meant."""
        return without(self._secrets, text)


def without(secrets: Iterable[str], text: str) -> str:
    forms = {form for one in secrets for form in (one, unquote(one)) if form}
    for form in sorted(forms, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", "***", text)
    return text
