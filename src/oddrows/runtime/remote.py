"""A file or a folder in object storage. Its address may hold keys, so no message repeats it."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self
from urllib.parse import unquote

from oddrows.runtime.addresses import is_address, without
from oddrows.runtime.messages import InputError

_SCHEME = re.compile(r"(s3|gs|gcs|abfss?):/", re.IGNORECASE)
# A ? is a wildcard unless a setting follows. After keys no @ may come: it could be part of them.
_ADDRESS = re.compile(
    r"(?P<scheme>\w+)://(?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/?]*)(?=@[^@]*$))?@)?"
    r"(?P<host>[\w.-]+(?::\d+(?![^@]*@))?)(?:/(?P<key>.*?))?(?P<query>\?[\w-]+=.*)?",
    re.DOTALL,
)
_SECRET = re.compile(r"key|secret|token|password|credential|^sig|signature", re.IGNORECASE)
_CLOUD_VARIABLES = "AWS_", "AZURE_", "GOOGLE_"


@dataclass(frozen=True)
class Bucket:
    """Two addresses of one bucket are equal, whatever their keys and settings."""

    label: str
    address: str = field(repr=False, compare=False)
    secrets: frozenset[str] = field(repr=False, compare=False)

    @cached_property
    def opened(self) -> tuple[Any, str]:
        """The file system, and the bucket's path in it. A Dask worker is sent both."""
        from pyarrow import fs

        system, root = fs.FileSystem.from_uri(self.address)
        # A copy has pyarrow's usual three tries. The original would make thirty at each request.
        return copy(system), root

    def scrubbed(self, text: str) -> str:
        names = (name for name in os.environ if name.startswith(_CLOUD_VARIABLES))
        secrets = self.secrets | {os.environ[name] for name in names if _SECRET.search(name)}
        return without(secrets, text.replace(self.address, self.label))


@dataclass(frozen=True)
class Remote:
    """It offers what we use of `Path`. As text it has neither keys nor settings."""

    bucket: Bucket
    key: PurePosixPath

    @classmethod
    def of(cls, address: str) -> Self:
        if not (match := _ADDRESS.fullmatch(address)):
            raise InputError(
                "the address must be a str of the form s3://BUCKET/PATH?NAME=VALUE; "
                "percent-encode any @, / or ? within a key for access, as %2F for /"
            )
        scheme, user, query = match["scheme"].lower(), match["user"] or "", match["query"] or ""
        pairs = (pair.partition("=") for pair in query[1:].split("&"))
        secrets = {value for name, _, value in pairs if _SECRET.search(unquote(name))}
        secrets.add(match["password"] or "")
        if scheme.startswith("abfs") and user:  # there it names the container
            label = f"{scheme}://{user}@{match['host']}"
        else:
            label, secrets = f"{scheme}://{match['host']}", secrets | {user}
        root = scheme + address[match.end("scheme") : match.end("host")] + query
        key = PurePosixPath((match["key"] or "").lstrip("/"))
        return cls(Bucket(label, root, frozenset(secrets)), key)

    def __str__(self) -> str:
        return "/".join([self.bucket.label, *self.key.parts])

    def __truediv__(self, name: str | os.PathLike[str]) -> Self:
        return replace(self, key=PurePosixPath(posixpath.normpath(self.key / name)))

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def suffix(self) -> str:
        return self.key.suffix

    @property
    def parent(self) -> Self:
        return replace(self, key=self.key.parent)

    @property
    def parents(self) -> list[Self]:
        return [replace(self, key=key) for key in self.key.parents]

    @property
    def path(self) -> str:
        """In its file system."""
        return "/".join(filter(None, [self.bucket.opened[1].rstrip("/"), *self.key.parts]))

    def absolute(self) -> Self:
        return self

    resolve = absolute

    @contextmanager
    def reached(self, verb: str = "read") -> Iterator[tuple[Any, str]]:
        """The file system and the path in it. Their errors come out with no key in them."""
        from pyarrow import ArrowException

        try:
            yield self.bucket.opened[0], self.path
        except FileNotFoundError:
            raise NoSuchObject(f"cannot {verb} {self}: no such file or bucket") from None
        except (OSError, ArrowException) as error:
            cause = self.bucket.scrubbed(str(error)).partition("\n")[0]
            raise InputError(f"cannot {verb} {self}: {cause}") from None

    def exists(self) -> bool:
        return self.kind() != "NotFound"

    def is_file(self) -> bool:
        return self.kind() == "File"

    def is_dir(self) -> bool:
        return self.kind() == "Directory"

    def kind(self, verb: str = "read") -> str:
        with suppress(NoSuchObject), self.reached(verb) as (system, path):
            return str(system.get_file_info(path).type.name)
        return "NotFound"

    def open(self, mode: Literal["rb"] = "rb") -> Any:
        """To read from any position."""
        with self.reached() as (system, path):
            return system.open_input_file(path)

    def read_bytes(self) -> bytes:
        with self.reached(), self.open() as stream:
            return bytes(stream.read())


class NoSuchObject(InputError):
    pass


Location = Path | Remote


def is_remote(item: object) -> bool:
    """Also an address that `Path` has cut to a single slash, which `Remote` then refuses."""
    if not isinstance(item, str | os.PathLike):
        return isinstance(item, Remote)
    return bool(_SCHEME.match(str(item))) and not os.path.exists(item)  # noqa: PTH110


def located(given: str | os.PathLike[str] | Remote) -> Location:
    if isinstance(given, Remote):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a file is named by its path, not by a {type(given).__name__}")
    if is_remote(given):
        return Remote.of(str(given))
    if is_address(given):
        raise InputError("a file's address must start with s3://, gs:// or abfs://")
    return Path(given)


def format_name(path: Location) -> Path:
    """For a writer, which takes the format from the name, and opens nothing."""
    return path if isinstance(path, Path) else Path(path.name)
