"""An output to object storage.

Arrow cannot call an upload off: closing or dropping its stream publishes what was sent so far.
So the file is completed on disk, sent under a hidden name, and then copied by the server.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Remote

_BLOCK = 1 << 25
_MOST_COPIED = 5 << 30  # by S3


class Upload:
    def __init__(self, target: Remote, draft_name: str, work_dir: Path | None) -> None:
        self._target, self._draft = target, target.parent / draft_name
        self.file = tempfile.TemporaryFile(prefix="oddrows-", dir=work_dir)  # noqa: SIM115
        self._has_draft = False

    def send(self) -> None:
        if self.file.seek(0, 2) <= _MOST_COPIED or not str(self._target).startswith("s3:"):
            self._has_draft = True
            self._send_to(self._draft)

    def publish(self) -> None:
        if self._has_draft:
            with self._target.reached("write") as (system, path):
                system.copy_file(self._draft.path, path)
        else:
            # S3 completes no upload of which a part failed, and no Ctrl-C cuts a thread short.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(self._send_to, self._target).result()

    def discard(self) -> None:
        self.file.close()
        if self._has_draft:
            with suppress(InputError), self._draft.reached() as (system, path):
                system.delete_file(path)

    def _send_to(self, place: Remote) -> None:
        self.file.seek(0)
        with (
            self._target.reached("write") as (system, _),
            system.open_output_stream(place.path, compression=None) as stream,
        ):
            while block := self.file.read(_BLOCK):
                stream.write(block)
                stream.flush()  # or all that waits to be sent would pile up in memory
