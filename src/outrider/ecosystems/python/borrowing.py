"""Making the user's environment serve a worktree: its packages are lent, and its install of the project is mapped."""

import os
import re
import shutil
from pathlib import Path

from outrider.base import git
from outrider.ecosystems.protocol import Project, reader_of
from outrider.ecosystems.python.declared import Declared
from outrider.ecosystems.python.environments import Environment, interpreter_of

# An install writes these into the project. Other ignored modules may be the user's secrets.
_GENERATED = re.compile(r"(^|/)(_*version_*|\w+_pb2(_grpc)?)\.py$|\.(so|dylib)$|\.egg-info/[^/]+$")
_NOT_THE_PROJECTS = ("node_modules", "site-packages", "build", "target", ".*")
_LARGEST_SCRIPT = 100_000


def lay_over(environment: Environment, venv: Path, checkout: Path, worktree: Path) -> None:
    """A new virtual environment that has all of the user's packages behind its own."""
    if os.path.lexists(venv) or not environment.site_folders:
        return
    python, users = venv / "bin/python", environment.python.parent.parent
    python.parent.mkdir(parents=True)
    for name in ("python", "python3"):
        python.with_name(name).symlink_to(environment.python.resolve())
    if (users / "pyvenv.cfg").is_file():
        shutil.copyfile(users / "pyvenv.cfg", venv / "pyvenv.cfg")
        packages = venv / environment.site_folders[0].relative_to(users)
    else:
        (venv / "pyvenv.cfg").write_text(f"home = {environment.python.resolve().parent}\n", "utf-8")
        packages = venv / "lib" / environment.python.resolve().name / "site-packages"
    packages.mkdir(parents=True)
    in_the_checkout = re.compile(rf"(?!{re.escape(str(users))}/){re.escape(str(checkout))}(?![\w.-])")
    for pattern in ("*.pth", "__editable__*.py", "_editable_*.py"):
        for path, text in environment.files(pattern):
            (packages / path.name).write_text(in_the_checkout.sub(lambda _: str(worktree), text), "utf-8")
    # Python reads these in the order of their names, and another may import a lent package.
    (packages / "0-lent.pth").write_text("".join(f"{folder}\n" for folder in environment.site_folders), "utf-8")
    programs = list(environment.python.parent.iterdir()) if (users / "pyvenv.cfg").is_file() else []
    for program in programs or [Path(found) for found in [shutil.which("pytest")] if found]:
        _bring(program, python, users)


def _bring(program: Path, python: Path, users: Path) -> None:
    """A script gets the new interpreter. Any other program is linked."""
    own = python.with_name(program.name)
    if os.path.lexists(own) or not os.access(program, os.X_OK) or not program.is_file():
        return
    is_small = program.stat().st_size < _LARGEST_SCRIPT
    if program.name.startswith("python"):
        own.symlink_to(python)
    elif is_small and (interpreter_of(program) or os.fsencode(users / "bin/python") in program.read_bytes()):
        # The shell reads the second line, and Python takes it for a string. No path is too long for that.
        start = "#!/bin/sh\n'''exec' \"$(dirname \"$0\")/python\" \"$0\" \"$@\"\n' '''\n"
        own.write_bytes(start.encode() + re.sub(rb"(?s)\A#![^\n]*\n('''exec'.*?' '''\n)?", b"", program.read_bytes()))
        own.chmod(0o755)
    else:
        own.symlink_to(program)


def generated_files(checkout: Path) -> list[str]:
    """Of one project, in its folder of the checkout."""
    if not checkout.is_dir():
        return []
    skipped = [f":(exclude,glob)**/{name}/**" for name in _NOT_THE_PROJECTS]
    ignored = git.Command(checkout, "ls-files", "-z", "-o", "-i", "--exclude-standard", "--", ".", *skipped).records()
    named = Declared(Project((), reader_of(checkout), checkout)).version_files
    return [name for name in map(os.fsdecode, ignored) if name in named or _GENERATED.search(name)]


def bring_generated_files(checkout: Path, worktree: Path) -> None:
    for name in generated_files(checkout):
        source, target = checkout / name, worktree / name
        place = target.parent.parent if ".egg-info/" in name else target.parent
        if place.is_dir() and target.resolve() == target and not os.path.lexists(target) and not source.is_symlink():
            target.parent.mkdir(exist_ok=True)
            shutil.copy(source, target)
