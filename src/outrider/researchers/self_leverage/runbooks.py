"""Files that a maintainers' document asks a person to keep in step by hand."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from outrider.base.wording import series
from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.imports.paths import folder_of, join
from outrider.index.locations import Location
from outrider.index.snapshot import Snapshot
from outrider.researchers.rules import Rule
from outrider.researchers.self_leverage.automation import Automation

MANUAL_EDIT = Rule(
    "manual-file-sync",
    "operability",
    0.7,
    "maintainers who follow this runbook",
    "Files that are kept in step by hand drift apart the first time someone skips the step.",
    "Derive the copies with one script, and have CI fail when running it changes anything.",
)

_RUNBOOK = re.compile(
    r"runbook|playbook|releas(e|ing)|maintain|maintenance|contribut|develop|hacking|checklist|\bops\b", re.I
)
_NOT_A_RUNBOOK = re.compile(
    r"change(log|s)|history|notes|releases/|announce|blog|templates?|tutorial|example|fixture|install|getting.started"
    r"|quick.?start|upgrad|migrat|troubleshoot|archive|\d\.\d|\d{4}-\d\d",
    re.IGNORECASE,
)
_BY_HAND = re.compile(r"\b(manually|by hand|remember to|(don['’]t|do not) forget)\b", re.IGNORECASE)
_NOT_ASKED = re.compile(
    r"\b(never|no need|no longer|not(?! forget)|\w+n['’]t(?! forget)|avoid|instead of|used to|automatic\w*|automates?"
    r"|optional\w*|alternatively|can|may|could|will|your own|for you|fails?)\b",
    re.IGNORECASE,
)
_EDIT = re.compile(r"\b(update|bump|edit|change|set|increment|regenerate|add|paste|copy)\b", re.IGNORECASE)
_COPY = re.compile(r"\b(copy|cp|paste|mirror|duplicate|sync|in sync|to match)\b", re.IGNORECASE)
_DERIVABLE = re.compile(
    r"(?<![a-z])(version|date|year|checksum|sha\d*|hash|count|index|output|table of contents)(?![a-z])", re.I
)
_HIGH_STAKES = re.compile(
    r"(?<![a-z])(deploy|publish|push|upload|delet|remov|destr[ou]|drop|wip(e|ing)|purg|prun|eras|truncat|overwrit"
    r"|replac|migrat|reset|revert|restor|roll ?back|restart|reboot|discard|irreversibl|undone|secret|password"
    r"|credential|(prod|production|staging|live|remote|token|keys?|sudo|ssh|scp|rsync|rm|rmtree|unlink|curl|wget|aws"
    r"|gcloud|kubectl|terraform|helm|database|db|sign|costs?|paid|billing|send|2fa|otp|env)(?![a-z]))",
    re.IGNORECASE,
)
_JUDGMENT = re.compile(
    r"\b(review|inspect|decid|choos|judg|approv|verif|examin|proofread|summar|describ|explain|highlight|curat|translat"
    r"|looks?\b|as (appropriate|needed|necessary)|if (appropriate|needed|necessary)|deliberate|on purpose|intentional)",
    re.IGNORECASE,
)
_PROSE_FILE = re.compile(r"change(log|s)|history|news", re.IGNORECASE)


class _Step(NamedTuple):
    place: Location
    prose: str  # code spans stand as `_`
    spans: list[str]  # code spans, and the lines of a code block that it introduces
    words: list[str]


def manual_steps(index: Snapshot, automation: Automation) -> Iterator[Proposal]:
    for path, _, role in index.files.values():
        is_document = role == "docs" and path.lower().endswith((".md", ".markdown", ".rst"))
        may_be_runbook = _RUNBOOK.search(path) or path.lower() == "readme.md"
        if is_document and may_be_runbook and not _NOT_A_RUNBOOK.search(path):
            for step in _steps(path, index.source(path)):
                yield from _judge(step, index, automation)


def _steps(path: str, source: str) -> Iterator[_Step]:
    """The sentences of paragraphs and list items in the sections that are meant for maintainers."""
    tokens = MarkdownIt().parse(re.sub(r"\r(?!\n)", " ", source))
    headings: dict[str, str] = {}
    for at, token in enumerate(tokens):
        if token.type != "inline" or not token.map:
            continue
        if (opening := tokens[at - 1]).type == "heading_open":
            headings = {tag: heading for tag, heading in headings.items() if tag < opening.tag} | {
                opening.tag: token.content
            }
            continue
        section = " ".join(headings.values())
        if not _RUNBOOK.search(f"{path} {section}") or _NOT_A_RUNBOOK.search(section):
            continue
        spans = [child.content for child in token.children or () if child.type == "code_inline"]
        pieces = {"code_inline": "\0", "softbreak": " ", "hardbreak": " "}
        # Outside a code span, the underscores of `__init__.py` read as emphasis.
        prose = "".join(
            pieces.get(one.type, "__" if one.markup == "__" else one.content) for one in token.children or ()
        )
        end = token.map[1]
        if prose.rstrip().endswith(":"):
            introduced, end = _introduced(tokens, at + 2, end)
            spans, prose = spans + introduced, prose + " \0" * len(introduced)
        if _JUDGMENT.search(prose) or re.search(r"\b(automat\w+ (this|it)|for you)\b", prose):
            continue
        remaining = iter(spans)
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z])", prose):
            own = [next(remaining, "") for _ in range(sentence.count("\0"))]
            words = re.findall(r"[\w./-]*\w", " ".join([sentence, *own]))
            yield _Step(Location(path, token.map[0] + 1, end), sentence.replace("\0", "_"), own, words)


def _introduced(tokens: list[Token], at: int, end: int) -> tuple[list[str], int]:
    """The lines of the code block, or the code spans of the list, that begins here; and where it ends."""
    if at >= len(tokens) or not (lines := (first := tokens[at]).map):
        return [], end
    if first.type in ("fence", "code_block"):
        return [line.strip().removeprefix("$ ") for line in first.content.splitlines() if line.strip()], lines[1]
    if first.type != "bullet_list_open":
        return [], end
    inside = takewhile(lambda token: token.level > first.level, tokens[at + 1 : at + 200])
    return [one.content for token in inside for one in token.children or () if one.type == "code_inline"], lines[1]


def _judge(step: _Step, index: Snapshot, automation: Automation) -> Iterator[Proposal]:
    said = " ".join([step.prose, *step.spans])
    if _NOT_ASKED.search(step.prose) or _HIGH_STAKES.search(said):
        return
    path, by_hand = step.place.path, _BY_HAND.search(step.prose)
    check = GapCheck("present", index.lines(path)[step.place.start - 1].strip(), path)
    commands = [span for span in step.spans if " " in span or re.match(r"\./|scripts?/", span)]
    if commands and re.search(r"\b(re-?)?(run|generate)\b", step.prose, re.IGNORECASE) and "output" not in step.prose:
        return  # a command does the work
    named = (candidate for word in step.words for candidate in (join("", word), join(folder_of(path), word)))
    files = [
        candidate
        for candidate in dict.fromkeys(named)
        if candidate in index.files and not _PROSE_FILE.search(candidate)
    ]
    is_version = re.search(r"version", said, re.IGNORECASE) and _EDIT.search(step.prose)
    if not files or automation.handles(files) or (is_version and automation.bumps_versions):
        return
    if len(files) > 1 and is_version and (shared := _shared_version(index, files)):
        what, fact = "the version", f"They each spell out {shared}"
    elif len(files) > 1 and _COPY.search(said) and (by_hand or _is_copy(index, files)):
        what, fact = "copied content", "One is derived from another"
    elif by_hand and _EDIT.search(step.prose) and (derivable := _DERIVABLE.search(said)):
        what, fact = f"the {derivable[0].lower()}", "The edit takes no judgment"
    else:
        return
    yield MANUAL_EDIT.finding(
        f"{path} has {what} in {series(files)} updated by hand",
        step.place,
        f"The step edits {series(files)}. {fact}, and no script, task, hook or CI job names the same files.",
        "Keep one source and derive the rest with a script; then have the step call that script.",
        check,
        files,
    )


def _shared_version(index: Snapshot, files: list[str]) -> str:
    """Files with versions of their own are alternatives, not copies."""
    found = Counter(
        version for path in files for version in set(re.findall(r"(?<![\d.])\d+\.\d+\.\d+", index.source(path)))
    )
    return min((version for version, count in found.items() if count > 1), default="")


def _is_copy(index: Snapshot, files: list[str]) -> bool:
    """Whether most lines of one are in the other. A template that is copied and then filled in is no copy."""
    first, second = ({line.strip() for line in index.lines(path)} - {""} for path in files[:2])
    is_template = re.search("templat|sample|example", files[0], re.IGNORECASE)
    return not is_template and 2 * len(first & second) > min(len(first), len(second))
