"""Who can verify a proposal: a file of verdicts, a command or an agent."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from outrider.agents.panel import Panel, Question
from outrider.agents.records import OF_THIS_PROMPT, OUT_OF_REACH, AgentError
from outrider.base.confinement import Profile
from outrider.base.errors import UsageError
from outrider.base.text import shorten
from outrider.discover.commands import CommandFailed, OutsideCommand, run_on_proposals
from outrider.discover.records import Proposal
from outrider.discover.tuning import Tuning
from outrider.discover.wire import read_json
from outrider.index.disk_files import Files

_COMMAND_SECONDS = 1800
_MOST_FAILURES = 12  # in a row, after which the rest wait
_LINES_AROUND, _MOST_PLACES = 40, 4
_NO_VERDICT = "the skeptic gave no verdict"


class Ruling(NamedTuple):
    fate: Literal["survived", "refuted", "unanswered", "waiting"]
    reason: str
    is_by_default: bool = False  # refuted only since the skeptic gave no verdict

    @property
    def is_verdict(self) -> bool:
        """On its merits, and so worth keeping."""
        return self.fate in ("survived", "refuted") and not self.is_by_default


class Skeptic(Protocol):
    identity: str  # under which its verdicts are cached; "" if they are not
    at_once: int  # 0 if it takes all proposals together

    def rule_on(self, proposals: Sequence[Proposal]) -> list[Ruling]: ...


def choose_skeptic(tuning: Tuning, panel: Panel, files: Files) -> Skeptic | None:
    if tuning.verify_verdicts:
        return _GivenVerdicts(Path(tuning.verify_verdicts))
    if tuning.verify_cmd:
        return _CommandSkeptic(tuning.verify_cmd, panel, files.root)
    return _AgentSkeptic(panel, files) if panel.agents else None


class _GivenVerdicts:
    identity, at_once = "", 0

    def __init__(self, path: Path) -> None:
        self._verdicts = read_json(path)
        if not isinstance(self._verdicts, dict):
            raise UsageError(f"{path} must hold an object with a verdict for each norm_title: correct it.")

    def rule_on(self, proposals: Sequence[Proposal]) -> list[Ruling]:
        return [_ruling(self._verdicts.get(proposal.norm_title)) for proposal in proposals]


def _ruling(given: Any) -> Ruling:
    entry = given if isinstance(given, dict) else {}
    verdict, reason = str(entry.get("verdict")).strip().lower(), str(entry.get("reason") or "")
    if verdict not in ("survived", "refuted"):
        return Ruling("refuted", _NO_VERDICT, is_by_default=True)
    return Ruling("survived" if verdict == "survived" else "refuted", reason)


class _CommandSkeptic:
    at_once = 0

    def __init__(self, command: str, panel: Panel, root: Path) -> None:
        self.identity, self._panel, self._root = command, panel, root

    def rule_on(self, proposals: Sequence[Proposal]) -> list[Ruling]:
        verdicts = self._panel.workspace.scratch() / "verdicts.json"
        try:
            files = Profile(writable=(verdicts.parent,))
            command = OutsideCommand(["/bin/sh", "-c", self.identity], self._root, _COMMAND_SECONDS, files=files)
            run_on_proposals(command, proposals, self._panel, VERDICTS_OUT=str(verdicts))
            return _GivenVerdicts(verdicts).rule_on(proposals)
        except CommandFailed as error:
            problem = str(error)
        except UsageError:
            problem = "it wrote no JSON object to the file named in OUTRIDER_VERDICTS_OUT"
        self._panel.warn(f"The verify command failed ({problem}), so all that it was given counts as refuted.")
        return [Ruling("unanswered", f"{_NO_VERDICT}: {problem}")] * len(proposals)


class Answer(Struct):
    verdict: Literal["survived", "refuted"]
    reason: str = ""


class _AgentSkeptic:
    identity, at_once = "agent", 4

    def __init__(self, panel: Panel, files: Files) -> None:
        self._panel, self._files = panel, files
        self._failures = 0

    def rule_on(self, proposals: Sequence[Proposal]) -> list[Ruling]:
        if self._failures >= _MOST_FAILURES:
            return [Ruling("waiting", "the skeptic keeps failing")] * len(proposals)
        with self._panel.pool(len(proposals)) as pool:
            rulings = list(pool.map(self._ask, [self._question(proposal) for proposal in proposals]))
        self._failures = 0 if any(ruling.is_verdict for ruling in rulings) else self._failures + len(rulings)
        return rulings

    def _question(self, proposal: Proposal) -> Question:
        claim = "\n".join(filter(None, [proposal.title, proposal.evidence[:2000], shorten(proposal.why, 500)]))
        code = "\n".join(self._code(proposal))
        return Question("verify", "B", "none" if proposal.foreign else "read", {"claim": claim}, code, proposal.agent)

    def _code(self, proposal: Proposal) -> Iterator[str]:
        for place in proposal.locations[:_MOST_PLACES]:
            first = max(1, place.start - _LINES_AROUND)
            last = min(place.end, place.start + _LINES_AROUND) + _LINES_AROUND
            yield f"==> {place.path}"
            yield from (f"{at}: {text}" for at, text in enumerate(self._files.excerpt(place.path, first, last), first))

    def _ask(self, question: Question) -> Ruling:
        try:
            answer, _ = self._panel.ask(question, Answer)
        except AgentError as error:
            if error.kind in (*OUT_OF_REACH, "budget"):
                self._panel.warn("Not all was verified, for want of budget or an agent; `--explain` says what waits.")
                return Ruling("waiting", str(error))
            if error.kind in OF_THIS_PROMPT:  # the server's limits say nothing of the finding
                self._panel.warn(f"A skeptic could not answer, so its finding waits ({error}).")
                return Ruling("waiting", str(error))
            self._panel.warn(f"A skeptic failed, which counts as a refutation ({error}).")
            reason = f"{_NO_VERDICT} ({error})"
            if error.kind == "bad_answer":
                return Ruling("refuted", reason, is_by_default=True)
            return Ruling("unanswered", reason)
        return Ruling(answer.verdict, answer.reason)
