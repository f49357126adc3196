"""Running the user's `pre-commit` and `commit-msg` hooks on a change, confined like its tests.

A hook expects a repository that it may write, with the change staged. So for each run the worktree gets a throw-away
`.git` of its own, which borrows the real one's objects and settings. Outrider's git never runs in that afterwards.
"""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from outrider.base import git
from outrider.base.branches import refs_of
from outrider.base.confinement import Profile
from outrider.base.confinement.commands import named_by
from outrider.base.text import decode
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Ran
from outrider.workbench.suite import Suite
from outrider.workbench.worktrees import remove_path

PRE_COMMIT, COMMIT_MSG = "pre-commit", "commit-msg"

_MESSAGE_FILE, _INDEX_FILE = ".git/COMMIT_EDITMSG", ".git/index"
_BRANCH = "outrider/work"  # hooks often forbid commits on the base
_ABSOLUTE_PATH = re.compile(r"""(?<=['"])/[^'"\n\0]+|(?<![\w$}).])/[\w.+@/-]+""")


def users_hooks(bench: Workbench) -> list[str]:
    """Those of the two that `git commit` would run in the checkout."""
    folder = bench.hooks_folder
    return [
        name
        for name in (PRE_COMMIT, COMMIT_MSG)
        if all(map(os.path.isfile, _scripts(folder, name))) and os.access(folder / name, os.X_OK)
    ]


def _scripts(folder: Path, name: str) -> list[Path]:
    """Husky has a stub for every hook, which runs the script of that name one folder up if there is one."""
    is_husky = folder.name == "_" and (folder / "h").is_file()
    return [folder / name, folder.parent / name] if is_husky else [folder / name]


class Hooks:
    """They run in the worktree of `suite`, which is set up."""

    def __init__(self, bench: Workbench, suite: Suite, base_branch: str) -> None:
        self._bench, self._suite, self._base_branch = bench, suite, base_branch
        self._worktree = worktree = suite.worktree
        self._own = worktree.folder / ".git"
        self._folder = bench.hooks_folder
        self._git_access = worktree.git_access + Profile(writable=(self._own,))

    def pre_commit(self, parent: str, tree: str) -> Ran:
        """What it rewrites stays in the worktree until the next run."""
        self._stage(parent, tree)
        return self._run(PRE_COMMIT, tree)

    def staged_by_the_hook(self, tree: str) -> list[str]:
        if not self._is_plain_file(_INDEX_FILE):
            return []
        asked = ("diff-index", "--cached", "--name-only", "--no-renames", "-z", tree)
        return os.fsdecode(self._bench.objects.git(*asked, index=str(self._own / "index"))).split("\0")[:-1]

    def commit_msg(self, parent: str, tree: str, message: str) -> tuple[Ran, str]:
        """Also the message as it left it."""
        self._stage(parent, tree)
        (file := self._worktree.folder / _MESSAGE_FILE).write_bytes(message.encode(errors="replace"))
        ran = self._run(COMMIT_MSG, tree, _MESSAGE_FILE)
        return ran, decode(file.read_bytes()) if self._is_plain_file(_MESSAGE_FILE) else ""

    def _is_plain_file(self, path: str) -> bool:
        return self._worktree.is_file(path) and not (self._worktree.folder / path).is_symlink()

    def _stage(self, parent: str, tree: str) -> None:
        objects, own = self._bench.objects, self._own
        self._suite.slot.hold(tree)
        self._suite.slot.lend(tree)
        remove_path(own)
        hashes = objects.word("rev-parse", "--show-object-format")
        self._git("init", "--quiet", "--template=", f"--object-format={hashes}", f"--initial-branch={_BRANCH}")
        (own / "objects/info/alternates").write_bytes(os.fsencode(objects.git_folder / "objects"))
        (own / "info").mkdir()
        (own / "info/attributes").write_text("* -filter\n")  # the files are as git stores them
        shutil.copy2(self._worktree.git_folder / "index", own / "index")
        for name in ("shallow", "info/exclude"):
            with suppress(FileNotFoundError):
                shutil.copyfile(objects.git_folder / name, own / name)
        refs = {ref: objects.commit_of(ref) for ref in refs_of(self._base_branch)} | {f"refs/heads/{_BRANCH}": parent}
        self._git("update-ref", "--stdin", stdin="".join(f"create {ref} {at}\n" for ref, at in refs.items() if at))
        users_config = json.dumps(str(objects.git_folder / "config"), ensure_ascii=False)
        settings = (
            f"[include]\npath = {users_config}\n[core]\nbare = false\nfsmonitor = false\nsparseCheckout = false\n"
        )
        with (own / "config").open("ab") as config:
            config.write(os.fsencode(settings))

    def _git(self, *arguments: str, stdin: str = "") -> None:
        git.Command(self._worktree.folder, *arguments, stdin=stdin.encode(), shielded=True).output()

    def _run(self, name: str, tree: str, *arguments: str) -> Ran:
        hook = self._brought(name, tree)
        access = self._git_access + self._programs_named_by(name) + self._pre_commits_store()
        # Many a hook does nothing where CI is set.
        variables = f'unset CI; export GIT_INDEX_FILE={_INDEX_FILE} GIT_EDITOR=: PRE_COMMIT_HOME="$PWD/.git/pre-commit"'
        runner = self._bench.runner(self._worktree, self._suite.commands, access)
        return runner.check(f"{variables}; {shlex.join([hook, *arguments])}")

    def _brought(self, name: str, tree: str) -> str:
        """The hook's path, once the user's own scripts are in their places, whatever the change did to them."""
        usual, folder, checkout = self._bench.objects.git_folder / "hooks", self._folder, self._bench.checkout
        self._copy(usual, ".git/hooks")  # a hook that lies elsewhere may call these
        if folder == usual:
            return f".git/hooks/{name}"
        if not folder.is_relative_to(checkout):
            return str(folder / name)
        place = folder.relative_to(checkout)
        if folder != checkout and not self._bench.objects.git("ls-tree", tree, "--", f":(literal){place}"):
            self._copy(folder, str(place))
        for script in _scripts(folder, name):
            self._copy(script, str(script.relative_to(checkout)))
        return f"./{place / name}"

    def _copy(self, source: Path, path: str) -> None:
        """Never through a link that the change has made."""
        target = self._worktree.folder / path
        for folder in reversed(target.relative_to(self._worktree.folder).parents):
            if (place := self._worktree.folder / folder).is_symlink() or place.is_file():
                place.unlink()
            place.mkdir(exist_ok=True)
        remove_path(target)
        if source.is_dir():
            with suppress(shutil.Error):  # a dangling link; all else is copied
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.sample"))
        elif source.is_file():
            shutil.copy(source, target)

    def _programs_named_by(self, name: str) -> Profile:
        """Such as the Python that installed the hook. Not other files, which the change's own code could then read."""
        text = "".join(decode(script.read_bytes()) for script in _scripts(self._folder, name))
        named = [
            path for path in set(_ABSOLUTE_PATH.findall(text)) if os.path.isfile(path) and os.access(path, os.X_OK)
        ]
        is_outside = not any(map(self._folder.is_relative_to, (self._bench.checkout, self._bench.objects.git_folder)))
        return named_by([*named, str(self._folder)] if is_outside else named, self._bench.checkout, relative=False)

    def _pre_commits_store(self) -> Profile:
        """The pre-commit framework's installed tools. Its folder also has unsaved work from other repositories."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        store = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit").absolute()
        self._copy(store / "db.db", ".git/pre-commit/db.db")
        return Profile(readable=tuple(store.glob("repo*")))
