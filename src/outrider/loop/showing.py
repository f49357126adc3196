"""A change as its reviewer is shown it. No file is left out, whatever its name, its attributes or its bytes."""

import re

from outrider.base.text import decode, printable
from outrider.loop.lock_files.formats import reader_for
from outrider.loop.lock_files.summary import summary
from outrider.loop.objects import FILE_MODE, Changed, Objects

_MOST_FROM_A_BINARY = 1000  # characters


def file_names(objects: Objects, old: str, new: str) -> str:
    return "\n".join(f"{printable(change.path)} ({_fate(change)})" for change in objects.changes(old, new))


def whole_change(objects: Objects, old: str, new: str) -> str:
    described = {}
    for change in objects.changes(old, new):
        if text := _described(objects, change):
            described[change.path] = text
    diff = _diff(objects, old, new, [f":(exclude,literal){path}" for path in described])
    return "\n".join([diff, *described.values()]).strip("\n")


def passing_lines(objects: Objects, base: str, frozen: str, draft: str) -> str:
    """The diff of the frozen files that have lines which the draft took out again. They are run too."""
    paths = []
    final = {change.path: change.new for change in objects.changes(frozen, draft)}
    for change in objects.changes(base, frozen):
        if change.path in final:
            known = {*objects.data(change.old).splitlines(), *objects.data(final[change.path]).splitlines()}
            if not known.issuperset(objects.data(change.new).splitlines()):
                paths.append(f":(literal){change.path}")
    return _diff(objects, base, frozen, paths) if paths else ""


def _diff(objects: Objects, old: str, new: str, pathspecs: list[str]) -> str:
    """With --text, no attribute makes a file count as binary."""
    options = ("-p", "-M", "--text", "--no-ext-diff", "--no-textconv")
    return decode(objects.git("diff-tree", *options, old, new, "--", *pathspecs)).replace("\0", "")


def _fate(change: Changed) -> str:
    if not change.old:
        return "added"
    return "changed" if change.new else "removed"


def _described(objects: Objects, change: Changed) -> str:
    """It is "" for a file whose diff is to be shown."""
    path, old, new = printable(change.path), objects.data(change.old), objects.data(change.new)
    is_plain_file = all(blob.mode == FILE_MODE for blob in (change.old, change.new) if blob)
    if is_plain_file and (lines := summary(change.path, old, new)):
        return "\n".join([f"Lock file {path}:", *map(printable, lines), ""])
    if not _is_binary(new or old) or reader_for(change.path):
        return ""
    text = " ".join(run.decode() for run in re.findall(rb"[ -~]{6,}", new.replace(b"\0", b"")))
    if (more := len(text) - _MOST_FROM_A_BINARY) > 0:
        text = f"{text[:_MOST_FROM_A_BINARY]} [and {more} more characters, which are not shown]"
    mode = change.new.mode if change.new else "none"
    return f"Binary file {path}: from {len(old)} to {len(new)} bytes, mode {mode}. Its readable text: {text}\n"


def _is_binary(data: bytes) -> bool:
    """A stray byte does not make a script binary."""
    text = decode(data)
    return "\0" in text and text.count("\ufffd") > len(text) // 20
