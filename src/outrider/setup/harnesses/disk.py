"""Another program's files: changing them in their own form, and remembering what Outrider added to them."""

import codecs
import itertools
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.base.errors import UsageError
from outrider.base.files import replace_file, replace_json
from outrider.base.folders import state_folder


class Disk:
    def __init__(self, dry_run: bool, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._dry_run, self._record = dry_run, state_folder() / "installed.json"
        # Folders, files, and keys within files. Only these are taken away again when they are empty.
        self._made = set[str]()
        with suppress(OSError, msgspec.DecodeError):
            self._made = msgspec.json.decode(self._record.read_bytes(), type=set[str])

    def has_made(self, path: Path, *keys: str) -> bool:
        return _name(path, keys) in self._made

    def note(self, path: Path, *keys: str, made: bool = True) -> None:
        if not self._dry_run and self.has_made(path, *keys) != made:
            self._made ^= {_name(path, keys)}
            try:
                replace_json(self._record, sorted(self._made))
            except OSError as error:
                remedy = "set OUTRIDER_HOME to another folder"
                raise UsageError(f"{self._record} can't be written ({error.strerror}): {remedy}.") from None

    def read(self, path: Path) -> str:
        """With plain line feeds; "" if there is no file. Raises ValueError if it is not UTF-8."""
        return path.read_text("utf-8-sig") if path.exists() else ""

    def write(self, path: Path, text: str) -> None:
        """A file keeps its byte order mark, line ends and rights, and a link stays a link."""
        if self._dry_run:
            return
        for missing in itertools.takewhile(lambda missing: not os.path.lexists(missing), (path, *path.parents)):
            self.note(missing)
        old, mode = (path.read_bytes(), path.stat().st_mode & 0o777) if path.exists() else (b"", 0o644)
        if old and not os.access(path, os.W_OK):
            raise PermissionError(0, "it is read-only")
        text = text.replace("\n", "\r\n") if 2 * old.count(b"\r\n") > old.count(b"\n") else text
        # A CLI later puts its logins into the config file that it finds.
        mode = mode if old or self._is_shared or path.suffix == ".md" else 0o600
        if old.startswith(codecs.BOM_UTF8):
            text = f"\ufeff{text}"
        replace_file(path.resolve(), text, mode)

    def back_up(self, path: Path) -> Path:
        names = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
        copy = next(name for name in names if not os.path.lexists(name))
        if not self._dry_run:
            copy.write_bytes(path.read_bytes())
        return copy

    def remove(self, path: Path) -> None:
        """With the folders that were made for it."""
        if self._dry_run:
            return
        path.unlink()
        self.note(path, made=False)

        def is_ours(folder: Path) -> bool:
            return self.has_made(folder) or folder / "SKILL.md" == path

        with suppress(OSError):  # one is not empty
            for folder in itertools.takewhile(is_ours, path.parents):
                folder.rmdir()
                self.note(folder, made=False)


def _name(path: Path, keys: tuple[str, ...]) -> str:
    return " ".join([path.absolute().as_uri(), *keys])
