"""What an index holds."""

from collections import Counter

from msgspec import Struct

from outrider.index.cache import Place
from outrider.index.snapshot import Snapshot


class LeftOutFile(Struct, frozen=True):
    path: str
    reason: str


class Stats(Struct, frozen=True):
    root: str
    index_folder: str
    bytes: int
    files: int
    commits: int
    languages: dict[str, int]  # files in each, most first; "text" is not parsed
    left_out: tuple[LeftOutFile, ...]
    files_with_vectors: int | None = None  # only after `--meaning`


def index_stats(index: Snapshot) -> Stats:
    place = Place.of(index.tree)
    return Stats(
        root=str(index.root),
        index_folder=str(place.repository),
        bytes=sum(
            file.stat().st_size
            for file in (place.shared, *place.parsed.glob("*"), *place.tree.rglob("*"))
            if file.is_file()
        ),
        files=len(index.files),
        commits=index.text.commit_count,
        languages=dict(Counter(file.language or "text" for file in index.files.values()).most_common()),
        left_out=tuple(LeftOutFile(path, reason) for path, reason in index.left_out().items()),
    )
