"""A change as its reviewer is shown it. No file is left out, whatever its name, its attributes or its bytes."""

from typing import NamedTuple

from outrider.base.text import decode, printable
from outrider.ecosystems.files import is_lock_file
from outrider.proof.lock_summary import NoSummary, summary
from outrider.workbench.objects import FILE_MODE, Changed, Objects


class Shown(NamedTuple):
    files: str  # a line for each
    change: str


def shown(objects: Objects, old: str, new: str) -> Shown:
    names, summaries, not_diffed = [], [], []
    for change in objects.changes(old, new):
        path, before, after = printable(change.path), objects.data(change.old), objects.data(change.new)
        remarks = [_fate(change)]
        if _is_binary(after or before):
            what = "a binary lock file" if is_lock_file(change.path) else "a binary file"
            remarks.append(f"{what} that can't be read or shown, from {len(before)} to {len(after)} bytes")
            not_diffed.append(change.path)
        elif is_lock_file(change.path) and _is_plain_file(change):
            try:
                summaries += ["", f"Lock file {path}:", *map(printable, summary(change.path, before, after))]
                not_diffed.append(change.path)
            except NoSummary as why:
                remarks.append(f"a lock file {why}, so its lines are in the diff")
        names.append(f"{path} ({'; '.join(remarks)})")
    diff = _diff(objects, old, new, [f":(exclude,literal){path}" for path in not_diffed])
    return Shown("\n".join(names), (diff + "\n".join(summaries)).strip("\n"))


def first_draft_of_tests(objects: Objects, base: str, frozen: str, draft: str) -> str:
    """The diff of the frozen files that have lines which the draft took out again. The merge gate runs them too."""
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


def _is_plain_file(change: Changed) -> bool:
    return all(blob.mode == FILE_MODE for blob in (change.old, change.new) if blob)


def _is_binary(data: bytes) -> bool:
    """A stray byte does not make a script binary."""
    text = decode(data)
    return "\0" in text and text.count("\ufffd") > len(text) // 20
