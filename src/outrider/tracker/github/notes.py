"""What Outrider knows of an issue beyond its text, kept on GitHub in a hidden comment at the end of what it writes."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.base.text import fence_for, printable
from outrider.tracker.questions import answering
from outrider.tracker.records import Decision, Issue, Origin, Question, Setback

_LONGEST_TEXT = 65_536
_START, _END = "\n\n<!-- outrider-notes ", " -->"
_SILENT_AT = "@\u200b"
_CODE_OR_MENTION = re.compile(
    r"^(`{3,})[^`\n]*\n.*?^\1`*$|(?<![\\`])(`+)(?!`)[^\n]*?(?<!`)\2(?!`)|(?P<at>(?<![A-Za-z0-9])@(?=\w))",
    re.MULTILINE | re.DOTALL,
)


class Notes(Struct, frozen=True, omit_defaults=True):
    """Fields may be added, with a default; none may go or change its meaning."""

    key: str = ""  # by which a creation whose answer was lost is found again
    is_own: bool = False  # Outrider wrote the issue, and did not just post it for the operator
    origin: Origin | None = None
    setback: Setback | None = None
    text_hash: str = ""  # that the setback is about
    is_closed: bool = False
    close_reason: str = ""
    commit: str | None = None
    pr: int = 0
    question: Question | None = None
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of(cls, issue: Issue) -> "Notes":
        ending = (issue.state == "closed", issue.close_reason, issue.commit, issue.pr)
        text_hash = issue.text_hash if issue.setback else ""
        return cls("", False, issue.origin, issue.setback, text_hash, *ending, issue.question, issue.decisions)

    def applied(self, issue: Issue) -> Issue:
        """Someone may have reopened or edited it since, which lets it be tried again."""
        issue = replace(issue, origin=self.origin, pr=self.pr).with_exchange(self.question, self.decisions)
        if issue.state == "open" and (self.is_closed or self.text_hash not in ("", issue.text_hash)):
            return issue
        reason = self.close_reason or issue.close_reason
        return replace(issue, setback=self.setback, close_reason=reason, commit=self.commit)


def with_notes(text: str, notes: Notes) -> str:
    while notes.decisions and len(_hidden(Notes(decisions=notes.decisions))) > _LONGEST_TEXT // 3:
        notes = replace(notes, decisions=notes.decisions[1:])  # `state.db` keeps them all
    hidden = _hidden(notes)
    if notes.origin and len(hidden) > _LONGEST_TEXT // 2:
        origin = replace(notes.origin, gap_checks=(), paths=notes.origin.paths[:20])
        origin = replace(origin, fingerprints=origin.fingerprints[:500], norm_titles=origin.norm_titles[:1])
        hidden = _hidden(replace(notes, origin=origin))
    return text[: _LONGEST_TEXT - len(hidden)] + hidden


def split(text: str) -> tuple[str, Notes | None]:
    """Only the last notes count, and none in quoted code, which may hold anything. Someone may have written on."""
    before, start, rest = f"\n\n{text.rstrip()}".rpartition(_START)
    hidden, end, after = rest.partition(_END)
    try:
        if start and end and not (after and re.search(r"(?m)^ *(```|~~~)", _CODE_OR_MENTION.sub("", before))):
            return before[2:] + after, msgspec.json.decode(hidden, type=Notes)
    except (msgspec.DecodeError, RecursionError):
        pass
    return text, None


def silenced(text: str) -> str:
    """A decorator's name in a finding must not call a stranger to the issue."""
    return _CODE_OR_MENTION.sub(lambda found: _SILENT_AT if found["at"] else found[0], text)


def as_written(text: str | None) -> str:
    return (text or "").replace("\r\n", "\n").replace(_SILENT_AT, "@")


def news(old: Issue, new: Issue) -> str:
    """A change in words, for those who follow the issue."""
    if new.commit and new.commit != old.commit:
        return f"Fixed by {new.commit} in #{new.pr}." if new.pr else f"Fixed by {new.commit}."
    if new.setback and new.setback != old.setback:
        return f"Outrider's work on this ended as `{new.setback.outcome}`:\n\n{_fenced(new.setback.reason)}"
    if new.question and new.question != old.question:
        waits = f"Outrider's work on this waits until its operator runs `{answering(new.number)}`."
        return f"The agent asks:\n\n{_fenced(new.question.text)}\n\n{waits} A comment here is not read as an answer."
    if new.decisions != old.decisions:
        return f"The operator has answered:\n\n{_fenced(new.decisions[-1].text)}"
    if new.state == "closed" and new.close_reason:
        return f"Closed:\n\n{_fenced(new.close_reason)}"
    return "Outrider has noted this." if new.origin != old.origin else "Outrider may try this again."


def _fenced(text: str) -> str:
    return "\n".join([fence_for(text), *map(printable, text.split("\n")), fence_for(text)])


def _hidden(notes: Notes) -> str:
    text = msgspec.json.encode(notes).decode()
    return _START + text.replace("<", "\\u003c").replace(">", "\\u003e").replace("@", "\\u0040") + _END
