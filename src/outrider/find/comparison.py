"""What `--diff` compares, and where the later side's files can be read."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.errors import UsageError
from outrider.base.patch import Patch
from outrider.base.text import decode


class Comparison(NamedTuple):
    tree: git.WorkTree
    written: str
    base: str  # "" before a first commit
    end: str = ""  # a commit's hash; without one, the files on disk

    @classmethod
    def of(cls, tree: git.WorkTree, written: str) -> "Comparison":
        """`BASE`, `BASE..END`, `BASE...END` or `COMMIT^!`."""
        base, *ends = re.split(r"\.{2,3}|\^!$", written, maxsplit=1)
        if not ends or not tree.git_folder:
            return cls(tree, written, base)
        is_one_commit = written.endswith("^!")
        if not (end := _commit(tree, base if is_one_commit else ends[0] or "HEAD")):
            raise UsageError(f"--diff {written} names no commit at its end: give a range such as main..topic.")
        return cls(tree, written, _commit(tree, f"{end}^") if is_one_commit else base or "HEAD", end)

    @property
    def when(self) -> str:
        return f"in {self.written}" if self.end else f"since {self.base}"

    def is_on_disk(self) -> bool:
        """Whether the files that it changes are now as it left them."""
        if not self.end:
            return True
        root, patch = self.tree.root, Patch(self.tree, self.base, "--diff", (), self.end)
        asked = ("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules", self.end, "--")
        differing = git.Command(root, *asked, settings=git.filters_off(root)).records()
        return {*patch.hunks, *patch.new, *patch.former_paths, *patch.removed}.isdisjoint(map(decode, differing))

    @contextmanager
    def copy_of_end(self) -> Iterator[Path]:
        """A throw-away checkout. The repository is not written to."""
        root = self.tree.root
        with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
            folder, own_index = Path(scratch, root.name), {"GIT_INDEX_FILE": f"{scratch}/.index"}
            settings = git.filters_off(root) | {"core.splitIndex": "false", "core.sparseCheckout": "false"}
            git.Command(Path(scratch), "init", "--quiet", "--template=", str(folder)).output()
            for asked in (("read-tree", self.end), ("checkout-index", "--all", f"--prefix={folder}/")):
                git.Command(root, *asked, settings=settings, variables=own_index).output()
            yield folder


def _commit(tree: git.WorkTree, name: str) -> str:
    """Its hash; "" if there is none."""
    asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return decode(git.Command(tree.root, *asked).output(allow_status=1)).strip()
