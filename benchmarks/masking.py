"""What `masked` hides in repositories that hold no real secret, and how quick it is.

uv run benchmarks/masking.py [--show] FOLDER...
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

from outrider.base import git
from outrider.base.secrets import masked


def texts(root: Path) -> Iterator[tuple[str, str]]:
    """The tracked files that are UTF-8, and the commit messages."""
    for name in git.Command(root, "ls-files", "-z").records():
        try:
            yield name.decode(), (root / name.decode()).read_text("utf-8")
        except (OSError, UnicodeDecodeError):
            continue
    yield "(commit messages)", git.Command(root, "log", "--format=%B").output().decode(errors="replace")


def measure(root: Path, show: bool) -> None:
    lines = changed = characters = 0
    seconds = 0.0
    for name, text in texts(root):
        began = time.process_time()
        result = masked(text)
        seconds += time.process_time() - began
        characters += len(text)
        for number, (before, after) in enumerate(zip(text.split("\n"), result.split("\n"), strict=True), 1):
            lines += 1
            changed += before != after
            if show and before != after and after:
                print(f"  {name}:{number}: {before.strip()[:150]}")
    print(f"{root.name}: {changed:,} of {lines:,} lines changed, at {characters / seconds / 1e6:.1f} MB/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each line that gets a mask")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        measure(folder.resolve(), arguments.show)
