"""One loop at a time in a repository, and the flags that stop it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from outrider.base.errors import GuardError
from outrider.base.files import replace_file
from outrider.base.folders import state_folder
from outrider.base.locks import FolderLock
from outrider.base.progress import Say
from outrider.base.repository import Repository

_FLAGS = ("stop.flag", "explore-stop.flag")
_BUSY = "A loop is running on this repository: wait for it, or `outrider stop` it."
_HOLDER = "holder"
_LOOK_SECONDS = 0.1
_PATIENCE_SECONDS = 1  # `status` holds the lock for a moment


@contextmanager
def alone(repository: Repository, refusal: str = _BUSY, command: str = "") -> Iterator[None]:
    """`command` names the holder, if that is no loop."""
    repository.prepare()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with FolderLock(repository.own("loop")) as lock:
        while True:
            try:
                lock.take(alone=True, wait=False)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    other = busy_with(repository)
                    raise GuardError(
                        f"`outrider {other}` is running here: wait for it." if other else refusal
                    ) from None
                time.sleep(0.05)
        holder = repository.own("loop", _HOLDER)
        replace_file(holder, command) if command else holder.unlink(missing_ok=True)
        yield


def is_running(repository: Repository) -> bool:
    return _is_held(repository) and not _holder(repository)


def busy_with(repository: Repository) -> str:
    """The command, such as `qa`, that has the sandboxes to itself; "" if none has, or a loop."""
    return _holder(repository) if _is_held(repository) else ""


def _holder(repository: Repository) -> str:
    """It stays behind, and counts only while the lock is held."""
    with suppress(FileNotFoundError):
        return repository.own("loop", _HOLDER).read_text()
    return ""


def _is_held(repository: Repository) -> bool:
    if not (folder := repository.own("loop")).is_dir():
        return False
    with FolderLock(folder) as lock:
        try:
            lock.take(alone=False, wait=False)
        except BlockingIOError:
            return True
    return False


def raise_flag(repository: Repository | None, is_immediate: bool) -> Path:
    """Without a repository, it is for every loop."""
    path = repository.own("loop", _FLAGS[0]) if repository else state_folder() / _FLAGS[1]
    replace_file(path, "immediate\n" if is_immediate else "graceful\n")
    return path


class Flags:
    """A flag that is there when this is made counts only once it is written again. No clock is trusted with that."""

    def __init__(self, repository: Repository) -> None:
        self._own = repository.own("loop", _FLAGS[0])
        shared = [folder / name for folder in (state_folder(), Path.home() / ".autospec") for name in _FLAGS]
        self._seen = ""
        self._stamps = {path: _stamp(path) for path in (self._own, *shared)}

    def report_old(self, say: Say) -> None:
        for path, stamp in self._stamps.items():
            if stamp and stamp == _stamp(path):
                say(f"{path} is older than this loop, so it is ignored.")

    @contextmanager
    def watching(self, halt: threading.Event, say: Say) -> Iterator[None]:
        """Sets `halt` at a flag that says "immediate"."""
        ended = threading.Event()

        def look() -> None:
            is_said = False
            while not ended.wait(_LOOK_SECONDS):
                if (mode := self.raised()) == "immediate":
                    halt.set()
                elif mode and not is_said:
                    is_said = True
                    say("Stopping once the work under way is done.")

        (thread := threading.Thread(target=look, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def raised(self) -> str:
        """Is "immediate", "graceful" or "". Taking a flag away again changes nothing."""
        modes = {self._seen}
        for path, old in self._stamps.items():
            if _stamp(path) not in (old, None):
                with suppress(OSError):
                    modes.add("immediate" if b"immediate" in path.read_bytes().lower() else "graceful")
        self._seen = max(modes)
        return self._seen

    def lower(self) -> None:
        self._own.unlink(missing_ok=True)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        return (facts := path.stat()).st_ino, facts.st_mtime_ns
    except OSError:
        return None
