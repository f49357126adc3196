"""Writing files so that a reader sees the old text or the new, and never a part."""

import os
import tempfile
from pathlib import Path

import msgspec


def replace_file(path: Path, text: str, mode: int = 0o600) -> None:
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
