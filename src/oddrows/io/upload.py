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

_BLOCK = 30 << 20  # three whole parts of Arrow's
# S3 copies at most 5 GiB, and Arrow gives up on a server that is silent for a few seconds.
_MOST_COPIED = 64 << 20


class Upload:
    def __init__(self, target: Remote, draft_name: str, work_dir: Path | None) -> None:
        self._target, self._draft = target, target.parent / draft_name
        self.file = tempfile.TemporaryFile(prefix="oddrows-", dir=work_dir)  # noqa: SIM115
        self.has_draft = self._is_under_way = False

    def send(self) -> None:
        if self.file.seek(0, 2) > _MOST_COPIED and str(self._target).startswith("s3:"):
            return
        self.has_draft = True
        try:
            self._send_to(self._draft)
        except InputError:
            self.has_draft = False  # asking the server again would only delay the error
            raise

    def publish(self) -> None:
        if self.has_draft:
            with self._target.reached("write") as (system, path):
                system.copy_file(self._draft.path, path)
            return
        # S3 completes no upload of which a part failed, and no Ctrl-C cuts a thread short.
        self._is_under_way, thread = True, ThreadPoolExecutor(1)
        sent = thread.submit(self._send_to, self._target)
        sent.add_done_callback(lambda _: self.file.close())
        thread.shutdown(wait=False)
        sent.result()

    def discard(self) -> None:
        if not self._is_under_way:
            self.file.close()
        if self.has_draft:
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
