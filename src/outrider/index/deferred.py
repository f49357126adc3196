"""A skimmed file is analysed when a query first needs it. Until then the index holds its words, names and imports.

What was parsed is kept in a file for each content. It is renamed into place, so a reader of the index may write it.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from outrider.index.content import Content, analyse
from outrider.index.files import LeftOut, read_source
from outrider.index.roles import File

_decode_content = msgspec.msgpack.Decoder(Content).decode


def parsed_content(folder: Path, root: Path, file: File, key: bytes) -> Content:
    with suppress(FileNotFoundError):
        return _decode_content((folder / key.hex()).read_bytes())
    try:
        source = read_source(root, file.path)
    except LeftOut:  # it changed since the scan
        source = b""
    content = analyse(file.path, source, file.language)
    # It goes under the key of what was read, which may be newer than the index.
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        draft = folder / f"draft-{os.urandom(8).hex()}"
        draft.write_bytes(msgspec.msgpack.encode(content))
        draft.replace(folder / content.key.hex())
    return content
