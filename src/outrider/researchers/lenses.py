"""Lenses: a few lines of prompt each, for faults that take judgment to tell from working code."""

import re
from functools import partial

from outrider.discover.inquiry import is_own
from outrider.discover.researcher import Researcher
from outrider.index.roles import File
from outrider.researchers.reading import Focus, read
from outrider.tracker.kinds import WorkKind

_HAZARDS = """\
- A docstring or comment states a limit, or promises an error, and nothing enforces it.
- A retry or a second run repeats a charge, an insert, a message or an append.
- A lock is not released on some path, is made anew for each call, or is looked for and then created.
- A slip fixes a condition's answer, repeats a case or a key, or leaves code unreachable.
- A comment admits a defect that the code still has.
- A model is asked for what plain code would compute exactly."""

_TESTS = """\
- A test passes whatever the code does: its expected value comes from the call that it checks, a handler swallows its
  failed assertion, or it returns its verdict.
- A committed `.only` or its like keeps other tests from running."""

_DOCS = """\
- A document gives one of this project's own programs a flag that its source does not accept.
- A document or a script leaves a person to run or confirm a harmless, local step that a script could take.
  A pause before a destructive or remote action is meant, and is no fault."""

_LINES = 500  # few, since all lenses run in every round
_RECORD_OF_THE_PAST = re.compile(r"change(log|s)|history|news|licen[sc]e", re.IGNORECASE)


def _is_test(file: File) -> bool:
    return file.role == "test" and bool(file.language) and is_own(file.path)


def _is_manual_or_script(file: File) -> bool:
    if file.role == "docs":
        return file.path.endswith((".md", ".mdx", ".rst")) and not _RECORD_OF_THE_PAST.search(file.path)
    return file.role == "source" and file.language == "bash"


def _lens(name: str, focus: Focus, kind: WorkKind = "defect") -> Researcher:
    research = partial(read, focus=focus._replace(lines=_LINES))
    return Researcher(name, research, asks_agents=True, needs_gap_check=True, needs_consumer=True, kind=kind)


RESEARCHERS = (
    _lens("lens-hazards", Focus(lens=_HAZARDS, search="lock retry append FIXME")),
    _lens("lens-tests", Focus(lens=_TESTS, reads=_is_test), kind="tests"),
    _lens("lens-docs", Focus(lens=_DOCS, reads=_is_manual_or_script), kind="docs"),
)
