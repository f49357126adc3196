"""Confining on Linux. The program gets an empty root, into which what it may reach is mounted."""

import os
from pathlib import Path

from outrider.base.confinement.layout import Entry, Layout, Right
from outrider.base.process import Program

PROGRAM = "bwrap"

_ISOLATION = ("--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--unshare-ipc", "--die-with-parent")


def enclose(tool: str, program: Program, layout: Layout, scratch: Path, network: bool, nests: bool) -> Program:
    options = [*_ISOLATION]
    made_read_only = [Path("/")]  # at the end, when the mount points in them have been made
    for path, entry in layout.ordered():
        options += _mount(path, entry)
        if _turns_read_only(path, entry, layout):
            made_read_only.append(path)
    for link, target in layout.links.items():
        if not _is_there(link, layout):
            options += ["--symlink", target, str(link)]
    options += [word for path in made_read_only for word in ("--remount-ro", str(path))]
    options += ["--cap-drop", "ALL"]
    if nests and os.getuid() == 0:  # root needs this one to appear as itself in a nested user namespace
        options += ["--cap-add", "CAP_SETFCAP"]
    if not network:
        options.append("--unshare-net")
    return program._replace(command=[tool, *options, "--chdir", str(program.folder), "--", *program.command])


def _mount(path: Path, entry: Entry) -> list[str]:
    if entry.right is Right.NONE:
        is_file = path.exists() and not path.is_dir()
        return ["--dev-bind", os.devnull, str(path)] if is_file else ["--tmpfs", str(path)]
    is_copy = entry.source and entry.source.is_dir()
    flag = "--bind-try" if entry.right is Right.WRITE or is_copy else "--ro-bind-try"
    return [flag, str(entry.source or path), str(path)]


def _turns_read_only(path: Path, entry: Entry, layout: Layout) -> bool:
    """A reader's copy does, and git's folder in it. Other hidden folders are throw-away space."""
    if entry.right is Right.NONE:
        around = layout.around(path)
        return path.is_dir() and around.right is Right.READ and bool(around.source)
    return entry.right is Right.READ and bool(entry.source and entry.source.is_dir())


def _is_there(link: Path, layout: Layout) -> bool:
    """Whether the link comes with a folder that is mounted."""
    if layout.around(link).right is Right.NONE:
        return link.is_relative_to("/dev") or link.is_relative_to("/proc")
    holder = next(folder for folder in link.parents if folder in layout.entries)
    copy = layout.entries[holder].source
    if copy and not os.path.lexists(twin := copy / link.relative_to(holder)):
        # Other programs may share the copy, so the link is made here and not by each of them.
        twin.parent.mkdir(parents=True, exist_ok=True)
        twin.symlink_to(layout.links[link])
    return True
