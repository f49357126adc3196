"""Writing files so that a reader sees the old text or the new, and never a part."""

import os
import tempfile
from pathlib import Path

import msgspec

from outrider.base.secrets import masked, masked_value


def replace_file(path: Path, text: str, mode: int = 0o600) -> None:
    """Exactly this text: for configs, and records that Outrider acts on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            os.fchmod(descriptor, mode)
            file.write(text)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def replace_json(path: Path, record: object) -> None:
    replace_file(path, msgspec.json.format(msgspec.json.encode(record).decode()) + "\n")


def write_view(path: Path, text: str) -> None:
    """A file that is there to be read and passed on, so its secrets are masked."""
    replace_file(path, masked(text))


def write_json_view(path: Path, record: object) -> None:
    replace_json(path, masked_value(msgspec.to_builtins(record)))
