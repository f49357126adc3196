"""Scripts that stop to ask before a harmless step, or that tell a person to take one."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.syntax import Tree, ancestors, field, text
from outrider.researchers.rules import Rule
from outrider.researchers.self_leverage.actions import Action, actions
from outrider.researchers.self_leverage.automation import SCRIPT_FOLDER, Automation
from outrider.researchers.self_leverage.stakes import HIGH_STAKES, JUDGMENT, work_of

NEEDLESS_PROMPT = Rule(
    "needless-prompt",
    "operability",
    0.75,
    "maintainers and CI jobs that run this script",
    "The script can't run unattended, though the question protects nothing.",
    "Run the maintenance scripts in CI with standard input closed.",
)
PRINTED_STEP = Rule(
    "printed-manual-step",
    "operability",
    0.7,
    "maintainers who run this script",
    "The job is left half done whenever someone misses the message.",
    "Have scripts run their local follow-up steps instead of printing them.",
)

_CONFIRMATION = re.compile(r"\by(es)?/no?\b|\b(press|hit) (\[?enter|return|any key)|\b(continue|proceed)\?", re.I)
_WAITS_FOR_PERSON = re.compile(
    r"\b(when|once|after|have you|did you|make sure|ensure|edit|open|plug|insert|log ?in|check that|sure|warning"
    r"|anyway|exists?|minutes|hours|slow|to (exit|close|quit))\b",
    re.IGNORECASE,
)
_SKIPPABLE = re.compile(
    r"--(yes|force|no-?input|non-?interactive|batch|assume)|(?<![\w-])-y\b|-t [01]\b|isatty|\btty\b"
    r"|\b(CI|\w*(YES|FORCE|INTERACTIVE)|AUTO_?\w*|SKIP_\w+|NO_?(PROMPT|CONFIRM|INPUT))\b"
)
_INSTRUCTION = re.compile(
    r"\b(?:re-?)?[Rr]un:? +(?:[`'\"]([^`'\"]{2,200})[`'\"]"
    r"|([\w./][^`'\"]{1,200}?)(?= (?:manually|by hand|yourself|to|before|after\w*|and|so|now|next)\b|[.,!]?$|[.,] ))"
)
_DUTY = re.compile(
    r"\b(manually|by hand|yourself|remember to|forget to|(must|need to) (now |also )?(re-?)?run)\b", re.I
)
_NEXT = re.compile(r"\b(now|next|then|please),?:? (re-?)?run\b", re.IGNORECASE)
_OFFER = re.compile(r"\b(can|may|could|if|or|optional\w*|usage|never|no need|not(?! forget)|error|fail\w*)\b", re.I)
_BRANCHES = ("if_statement", "case_statement", "match_statement", "while_statement", "except_clause", "list")
_FOR_USERS = re.compile(r"install|wizard|onboard|demo|tutorial|example|quickstart|interactive", re.IGNORECASE)


def script_findings(code: Code, automation: Automation) -> Iterator[Proposal]:
    for path, language, role in code.index.files.values():
        is_script = language == "bash" or (language == "python" and ("/" not in path or SCRIPT_FOLDER.search(path)))
        if is_script and role == "source" and not _FOR_USERS.search(path) and not path.endswith(".ipynb"):
            script = _Script(code.tree(path), automation)
            if not script.tree.root.has_error:
                yield from script.needless_prompts()
                yield from script.printed_steps()


class _Script:
    def __init__(self, tree: Tree, automation: Automation) -> None:
        self.tree, self._automation = tree, automation
        self._actions = actions(tree)

    def needless_prompts(self) -> Iterator[Proposal]:
        if _SKIPPABLE.search(text(self.tree.root)):
            return
        for at, ask in enumerate(self._actions):
            if ask.kind != "ask":
                continue
            before = [action.text for action in self._actions[max(0, at - 3) : at] if action.kind == "say"]
            question = ask.text or "".join(before[-1:])
            said = " ".join([*before, question])
            is_gate = any(pattern.search(said) for pattern in (HIGH_STAKES, JUDGMENT, _WAITS_FOR_PERSON))
            if is_gate or not _CONFIRMATION.search(question) or _is_conditional(ask.node):
                continue
            if work := self._harmless_work(self._guarded_by(ask)):
                yield NEEDLESS_PROMPT.finding(
                    f'{self.tree.path} stops to ask "{shorten(question, 60)}" before a harmless step',
                    self.tree.place(ask.node),
                    f"All that waits on the answer is local and repeatable: {series(f'`{each}`' for each in work)}."
                    " No flag or terminal check skips the question.",
                    "Remove the question, or skip it with a `--yes` flag and when standard input is no terminal.",
                    self._still_there(ask),
                )

    def printed_steps(self) -> Iterator[Proposal]:
        ran = [action.text for action in self._actions if action.kind == "run"]
        for at, say in enumerate(self._actions):
            if say.kind != "say":
                continue
            message = say.text.replace("\\n", " ").replace("\\", "").strip()
            if message.endswith(":"):  # the command is on the next line
                following = [action.text.strip() for action in self._actions[at + 1 : at + 2] if action.kind == "say"]
                message = f"{message.rpartition('run')[0]}run `{''.join(following)}` {message.rpartition('run')[2]}"
            if not (found := _INSTRUCTION.search(message)):
                continue
            command = found[1] or found[2]
            around = message.replace(command, "_")
            if _OFFER.search(around) or HIGH_STAKES.search(around) or JUDGMENT.search(around):
                continue
            work = work_of(command, self._automation.body_of)
            is_duty = work in ("check", "upkeep") and _DUTY.search(around)
            is_due = is_duty or (work == "upkeep" and _NEXT.search(around))
            if is_due and self._ends_the_job(at) and not any(command in each for each in ran):
                yield PRINTED_STEP.finding(
                    f"{self.tree.path} tells people to run `{command}` instead of running it",
                    self.tree.place(say.node),
                    f"Every successful run prints this instruction. `{command}` is local and repeatable, and the"
                    " script does not run it.",
                    f"Run `{command}` from the script, and drop the message.",
                    self._still_there(say),
                )

    def _ends_the_job(self, at: int) -> bool:
        """A message on a branch, in a helper, or after another instruction to a person is advice for that case."""
        node = self._actions[at].node
        earlier = " ".join(action.text for action in self._actions[max(0, at - 4) : at] if action.kind == "say")
        is_advice = JUDGMENT.search(earlier) or _WAITS_FOR_PERSON.search(earlier)
        return not is_advice and not _is_conditional(node) and _function_around(node) in ("", "main")

    def _guarded_by(self, ask: Action) -> list[Action]:
        """What may depend on the answer: all that follows, or in a helper, whose callers go on, the whole script."""
        if (home := _function_around(ask.node)) not in ("", "main"):
            return self._actions
        later = [
            action
            for action in self._actions
            if action.node.start_byte >= ask.node.end_byte and _function_around(action.node) in (home, "")
            if (action.kind, action.text) != ("call", home)
        ]
        # What follows another confirmation is that one's to guard.
        return list(takewhile(lambda action: not (action.kind == "ask" and _CONFIRMATION.search(action.text)), later))

    def _harmless_work(self, pending: list[Action]) -> list[str]:
        """The steps among these actions; none if any of them may do harm."""
        work, entered, pending = [], set(), pending[::-1]
        while pending:
            kind, command, node = pending.pop()
            done = work_of(command, self._automation.body_of) if kind == "run" else "none"
            if kind == "unknown" or done is None:
                return []
            if kind == "call" and command not in entered:
                entered.add(command)
                pending += [action for action in self._actions if _function_around(action.node) == command]
            elif kind == "write" or done != "none":
                work.append(shorten(command if kind == "run" else text(node), 60))
        return work

    def _still_there(self, action: Action) -> GapCheck:
        return GapCheck("present", text(action.node).splitlines()[0].strip(), self.tree.path)


def _function_around(node: Node) -> str:
    return next(
        (text(field(ancestor, "name")) for ancestor in ancestors(node) if ancestor.type == "function_definition"), ""
    )


def _is_conditional(node: Node) -> bool:
    """Being a branch's own condition does not count, nor does Python's `__main__` guard."""
    for ancestor in ancestors(node):
        condition = field(ancestor, "condition")
        is_tested = condition and condition.start_byte <= node.start_byte < condition.end_byte
        if ancestor.type in _BRANCHES and not is_tested and "__name__" not in text(condition):
            return True
    return False
