"""Linked worktrees in Outrider's own folders. Each is detached, so it has no branch and no upstream to push to."""

import os
import shutil
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from outrider.base import git
from outrider.base.confinement import Profile
from outrider.base.confinement.trees import git_data_in
from outrider.base.errors import GuardError, OutriderError
from outrider.base.files import replace_file
from outrider.base.repository import PRIMARY_RECORD
from outrider.ecosystems.files import INSTALLED, LITTER
from outrider.workbench.objects import FILE_MODE, Blob, Objects

PREFIX = "outrider-"
_LARGEST_COMPARED = 64 * 1024 * 1024


class Worktree:
    def __init__(self, worktrees: "Worktrees", name: str) -> None:
        self.name, self.folder = name, worktrees.folder / f"{PREFIX}{name}"
        self.git_folder = worktrees.objects.git_folder / "worktrees" / self.folder.name
        self._worktrees = worktrees

    @property
    def objects(self) -> Objects:
        return self._worktrees.objects

    @property
    def git_access(self) -> Profile:
        return git_data_in(self.git_folder, self._worktrees.objects.git_folder, self.folder / ".git")

    def guard(self) -> None:
        try:
            recorded = self.git_folder / os.fsdecode((self.git_folder / "gitdir").read_bytes()).rstrip("\n")
            is_own = self.folder.resolve(strict=True) == self.folder and recorded.parent.resolve() == self.folder
        except OSError:
            is_own = False
        if not is_own or self.folder == self._worktrees.checkout:
            raise GuardError(
                f"in_primary_checkout: {self.folder} is no longer this task's worktree: look at what is there."
            )

    def restore_link(self) -> None:
        """A hook gets a `.git` of its own in its place."""
        if (link := self.folder / ".git").is_dir():
            remove_path(link)
            link.write_bytes(b"gitdir: " + os.fsencode(self.git_folder) + b"\n")

    def switch(self, tree: str) -> None:
        """Its files become exactly that tree's, beside those that are ignored or were installed."""
        self.fill(tree)
        self._git("clean", "-fdq", *(f"--exclude={pattern}" for pattern in INSTALLED))

    def fill(self, tree: str) -> None:
        self._git("read-tree", "--reset", "-u", tree)

    def move_to(self, commit: str) -> None:
        self.switch(commit)
        self._git("update-ref", "--no-deref", "HEAD", commit)

    def show_as_uncommitted(self, head: str) -> None:
        """Its files stay, and `git diff` shows all in which they differ from this commit, new files too."""
        self._git("reset", "--quiet", "--mixed", "--intent-to-add", head, "--")

    def overlook(self, paths: list[str]) -> None:
        """Git then neither compares nor rewrites them."""
        self._update_index(["--skip-worktree"], paths)

    def tracked(self, pathspec: str) -> list[str]:
        return self._names("ls-files", "-z", "--", pathspec)

    def head(self) -> str:
        return self._worktrees.objects.commit_of(f"worktrees/{self.git_folder.name}/HEAD")

    def modified(self) -> list[str]:
        return [path for path in self._names("ls-files", "-z", "--modified") if not self._is_as_staged(path)]

    def changed_since(self, start: str) -> list[str]:
        """By its files alone, whatever was done to its index. A repository inside it is left out."""
        self._git("read-tree", start)
        return self.strays()

    def strays(self) -> list[str]:
        """The files that are not as in its index, and that git does not ignore."""
        left_by_tools = [f"--exclude={pattern}" for pattern in (*INSTALLED, *LITTER)]  # even if git does not ignore it
        listed = self._names("ls-files", "-z", "-m", "-o", "--exclude-standard", *left_by_tools)
        return [path for path in listed if not path.endswith("/") and not self._is_as_staged(path)]

    def ignored_in(self, folders: Iterable[str]) -> list[str]:
        places = [f":(literal){folder}" for folder in folders]
        return self._names("ls-files", "-z", "-o", "-i", "--exclude-standard", "--", *places) if places else []

    def stage(self, names: Iterable[str]) -> str:
        """The tree of its index, with these files as they are now."""
        paths = list(names)
        # Removals first, as a file may take a folder's place.
        self._update_index(["--force-remove"], [path for path in paths if not self.is_file(path)])
        self._update_index(["--add", "--replace"], [path for path in paths if self.is_file(path)])
        return self._git("write-tree").decode().strip()

    def combine(self, base: str, ours: str, theirs: str) -> list[str]:
        """Puts the change from `base` to `theirs` on `ours`. Gives the files in conflict, which have markers."""
        self.fill(ours)
        self._git("merge-recursive", base, "--", ours, theirs, allow_status=1)
        return list(dict.fromkeys(name.partition("\t")[2] for name in self._names("ls-files", "-z", "--unmerged")))

    def _update_index(self, flags: list[str], paths: list[str]) -> None:
        if paths:
            listing = os.fsencode("".join(f"{path}\0" for path in paths))
            self._git("update-index", *flags, "-z", "--stdin", stdin=listing)

    def _is_as_staged(self, path: str) -> bool:
        """Git calls a file modified if its line ends were committed against its attributes, though no byte differs."""
        file = self.folder / path
        if file.is_symlink() or not self.is_file(path) or file.stat().st_size > _LARGEST_COMPARED:
            return False
        if b"\r\n" not in (data := file.read_bytes()):
            return False
        staged = self._git("ls-files", "-z", "--stage", "--", f":(literal){path}").decode(errors="replace").split()[:2]
        is_same_mode = bool(staged) and (staged[0] == FILE_MODE) != bool(file.stat().st_mode & stat.S_IXUSR)
        return is_same_mode and self._worktrees.objects.data(Blob(*staged)) == data

    def is_file(self, path: str) -> bool:
        place = self.folder / path
        return (place.is_symlink() or place.is_file()) and place.parent.resolve() == place.parent

    def _names(self, *arguments: str) -> list[str]:
        return list(dict.fromkeys(os.fsdecode(self._git(*arguments)).split("\0")[:-1]))

    def _git(self, *arguments: str, stdin: bytes = b"", allow_status: int = 0) -> bytes:
        """Its `.git` file may have been rewritten, so both folders are named."""
        self.guard()
        places = (f"--git-dir={self.git_folder}", f"--work-tree={self.folder}")
        settings = self._worktrees.settings
        return git.Command(self.folder, *places, *arguments, stdin=stdin, settings=settings, shielded=True).output(
            allow_status
        )


class Worktrees:
    _lock = threading.Lock()  # git fails on a worktree that is half made

    def __init__(self, objects: Objects, checkout: Path, folder: Path) -> None:
        self.objects, self.checkout, self.folder = objects, checkout, folder.resolve()

    @cached_property
    def settings(self) -> dict[str, str]:
        """A filter or merge driver may be a script that an agent has changed, and git would run it unconfined."""
        programs = git.keys_like(self.checkout, r"^filter\.|^merge\..*\.driver$")
        settings = {key: "" if key.startswith("filter.") else "false" for key in programs}
        switched_off = ("core.sparseCheckout", "core.splitIndex", "core.ignoreStat", "submodule.recurse")
        return settings | dict.fromkeys(switched_off, "false") | {"merge.conflictStyle": "diff3"}

    def named(self, name: str) -> Worktree:
        return Worktree(self, name)

    def add(self, name: str, commit: str, tree: str = "") -> Worktree:
        """Its head is `commit`, and its files are those of `tree` if that is given."""
        self.remove(worktree := self.named(name))
        self._register(worktree, commit)
        worktree.fill(tree or commit)
        return worktree

    def attach(self, worktree: Worktree, commit: str) -> None:
        """Makes a worktree of its folder, whose files stay. Git takes only an empty one, so they go aside meanwhile."""
        self.detach(worktree)
        remove_path(aside := worktree.folder.with_name(f"{worktree.name}.aside"))
        worktree.folder.mkdir(parents=True, exist_ok=True)
        worktree.folder.rename(aside)
        self._register(worktree, commit)
        (worktree.folder / ".git").rename(aside / ".git")
        aside.replace(worktree.folder)

    def detach(self, worktree: Worktree) -> None:
        """Git forgets it, and its files stay."""
        with self._lock:
            remove_path(worktree.git_folder)
        remove_path(worktree.folder if worktree.folder.is_symlink() else worktree.folder / ".git")

    def _register(self, worktree: Worktree, commit: str) -> None:
        replace_file(self.folder / PRIMARY_RECORD, str(self.checkout))
        with self._lock:
            words = ("worktree", "add", "--quiet", "--detach", "--no-checkout", str(worktree.folder), commit)
            git.Command(self.checkout, *words, settings=self.settings, shielded=True).output()

    @contextmanager
    def temporary(self, name: str, commit: str) -> Iterator[Worktree]:
        try:
            yield self.add(name, commit)
        finally:
            self.remove(self.named(name))

    def remove(self, worktree: Worktree) -> None:
        """Not by `git worktree prune`, which would also forget the user's own on a disk that is away."""
        with self._lock:
            remove_path(worktree.git_folder)
        remove_path(worktree.folder)

    def existing(self) -> list[Worktree]:
        places = (self.folder, self.objects.git_folder / "worktrees")
        found = {path.name.removeprefix(PREFIX) for place in places for path in place.glob(f"{PREFIX}*")}
        return [worktree for worktree in map(self.named, sorted(found)) if self._is_own(worktree)]

    def checkouts(self) -> dict[str, Path]:
        """Where each branch is checked out, by its ref."""
        with self._lock:
            listing = os.fsdecode(git.Command(self.checkout, "worktree", "list", "--porcelain", shielded=True).output())
        blocks = [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in listing.split("\n\n")]
        # For a submodule, git names its data in place of its checkout.
        places = {block["branch"]: Path(block["worktree"]) for block in blocks if "branch" in block}
        return {ref: self.checkout if place == self.objects.git_folder else place for ref, place in places.items()}

    def _is_own(self, worktree: Worktree) -> bool:
        record = worktree.git_folder / "gitdir"
        return (
            not record.exists()
            or record.read_bytes().strip() in (b"", os.fsencode(worktree.folder / ".git"))
            or os.path.lexists(worktree.folder)
        )


def remove_path(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # tests leave folders that can't be written
        for place, inner, _ in os.walk(folder):
            for path in (Path(place, name) for name in (".", *inner)):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IRWXU)
        try:
            shutil.rmtree(folder)
        except OSError as error:
            raise OutriderError(f"{folder} can't be removed ({error.strerror}): remove it yourself.") from None
