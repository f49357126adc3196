"""One function in short sentences: its most telling steps, in their order."""

import re
from collections.abc import Sequence
from functools import cached_property

from outrider.base.patterns import lazy
from outrider.base.wording import series
from outrider.find.core import Search
from outrider.find.overview.comments import documentation
from outrider.find.overview.names import Names, quoted_code, word_count
from outrider.find.overview.sentences import Told, phrases, sentences_for
from outrider.find.overview.statements import Statement, past_bracket, statements_of
from outrider.find.overview.steps import Context, Step, is_markup, steps_in
from outrider.find.utilities import is_utility
from outrider.find.wording import label
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph import Edge, Symbol
from outrider.index.graph.dialects import family_of
from outrider.index.words import terms

_MOST_CONDITIONS = 3
_MOST_STEPS = 14
_MANY_STEPS = 24
_FEW_STEPS = 5  # a function with no more is told whole
_LEAST_WORTH = 1.4

_EXIT = lazy(r"(return|raise|throw|yield|continue|next|break)\b(?! ?[=.]|(?<=next)\() ?(?:new )?")
_EXIT_VERBS = {"return": "returns", "raise": "raises", "throw": "throws", "yield": "yields"}
_ASSIGNMENT = lazy(
    r"(?:(?:export|const|let|var|val|final|mut|local) )*(?:[\w.]+(?:<[^=()]*>)?(?:\[\])* (?=[\w$]+ =))?"
    r"([^=():]+?|\([^=()]*\)|\{[^=()]*\})(?:, (?:err|_))?(?:: [^=]+)? :?= "
)
_LOGGING = lazy(
    r"(?i)(?:[\w$]+(?:\.|->|::))*(?:_?[sgk]?log|_?logger|logging|console|tracing|out|err)(?:\(\))?(?:\.|->|::)\w+!?\("
    r"|(?:trace|debug|info|warn|error|e?println)!|(?:fmt\.)?print(?:f|ln)?\(|defer "
)
_LIMIT = lazy(r"(?<![\w.\[])(?:[2-9]|\d[\d_.]+)\b|\b[A-Z][A-Z\d]+_[A-Z\d_]+\b")
_GO_FAILURE = lazy(r"(?:[^(]*, )?(?=[\w.]*\b(?:Errorf|New\w*Error|errors\.\w+)\(|[\w.]*\bErr[A-Z]\w*$)")
_DEFAULT = lazy(r"\w+(?:: [\w. |]+)? ?= ?(?!0\b(?!\.))\d[\d._]*")
_EMPTY_RESULTS = ("", "nil", "Ok(())")


class Narration:
    def __init__(self, search: Search, names: Names, symbol: Symbol) -> None:
        self._search, self._names, self._symbol = search, names, symbol
        self._family = family_of(search.index.files[symbol.path].language)
        statements = statements_of(search.index, symbol.path, symbol.definition)
        self.heading = statements[0].text if statements else ""
        self._steps = list(steps_in(statements[1:], self._family))

    @cached_property
    def calls(self) -> list[Edge]:
        """Of the repository's own functions, less accessors and utilities."""
        search, definition = self._search, self._symbol.definition
        edges = search.evidence.graph.callees(self._symbol.path, definition.line, definition.end)
        return [
            edge
            for edge in edges
            if edge.target.definition.kind in CALLABLE_KINDS
            and edge.target != self._symbol
            and not _is_accessor(edge)
            and not is_utility(search, edge.target)
        ]

    def sentences(self, most_words: int, cast: Sequence[Symbol]) -> list[str]:
        """`cast` are the functions that get sentences of their own: a call of one is a step to keep."""
        worth = {at: self._worth(self._steps[at], cast) for at in self._on_topic(cast)}
        least = _LEAST_WORTH if sum(value > 0 for value in worth.values()) > _FEW_STEPS else 0.01
        order = sorted((at for at in worth if worth[at] >= least), key=lambda at: -worth[at])
        chosen: dict[int, Told] = {}
        sentences: list[str] = []
        for at in order[:_MOST_STEPS]:
            more = chosen | {at: self._told(self._steps[at], cast)}
            longer = list(sentences_for([more[place] for place in sorted(more)]))
            if word_count(*longer) <= most_words:
                chosen, sentences = more, longer
        return sentences

    def defaults(self) -> list[str]:
        """The parameters that default to a number, as in `retries=5`."""
        return [found[0] for found in _DEFAULT.finditer(self.heading)]

    def _on_topic(self, cast: Sequence[Symbol]) -> Sequence[int]:
        """All steps, but of a long function with other business too, those that have the most to do with the topic."""
        definition, steps = self._symbol.definition, self._steps
        if len(steps) <= _MANY_STEPS:
            return range(len(steps))
        texts = [" ".join([step.statement.text, step.comment, *(c.text for c in step.contexts[-1:])]) for step in steps]
        shares = [self._topic_in(text) for text in texts]
        if max(shares) <= 2.5 * self._topic_in(f"{definition.name} {definition.doc}"):
            return range(len(steps))
        return [
            at
            for at, step in enumerate(steps)
            if shares[at] >= 0.55 * max(shares) or any(symbol in cast for symbol in self._called_in(step.statement))
        ]

    def condition_at(self, line: int) -> str:
        """Such as "if `ready`", for what this line does; "" if it is always done."""
        step = self._step_at(line)
        conditions = _conditions(step) if step else []
        return phrases(conditions) if len(conditions) < _MOST_CONDITIONS else ""

    def use_of_result(self, line: int) -> str:
        """What is done with the result of the call in this line, as a sentence's end; "" if that is not plain."""
        step = self._step_at(line)
        if not step:
            tested = (step for step in self._steps for at in step.contexts[-1:] if at.line <= line <= at.end)
            return next((f"tests the result: {self._after(step, step.contexts[:-1])}" for step in tested), "")
        name = _assigned(step.statement)
        if not re.fullmatch(r"[\w$.]+", name):
            return ""
        mention = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
        for later in self._steps[self._steps.index(step) + 1 :]:
            if mention.search(later.statement.code) and not _LOGGING.match(later.statement.code):
                return f"keeps the result in `{name}`; {self._after(later, step.contexts, in_full=True)}"
        return ""

    def _after(self, step: Step, past: tuple[Context, ...], in_full: bool = False) -> str:
        opening = phrases([context for context in step.contexts if context not in past])
        return f"{opening + ',' if opening else 'later'} it {self._clause(step, in_full=in_full)[0]}"

    def _step_at(self, line: int) -> Step | None:
        return next((step for step in self._steps if step.statement.line <= line <= step.statement.end), None)

    def _called_in(self, place: Statement | Context) -> list[Symbol]:
        return [edge.target for edge in self.calls if place.line <= edge.line <= place.end]

    def _topic_in(self, text: str) -> float:
        return sum(self._weights[term] for term in sorted(self._weights.keys() & terms(text)))

    @cached_property
    def _weights(self) -> dict[str, float]:
        """1 for the rarest of the query's words that it has. Those of its name are in most lines, and count less."""
        definition, rarity = self._symbol.definition, self._search.evidence.whole
        text = " ".join(self._search.index.lines(self._symbol.path)[definition.start - 1 : definition.end])
        found = self._search.relevance.topic.intersection(terms(text), rarity)
        rarest, own = max((rarity[term] for term in found), default=1), terms(definition.name)
        return {term: rarity[term] / rarest * (0.4 if term in own else 1) for term in found}

    def _worth(self, step: Step, cast: Sequence[Symbol]) -> float:
        statement, conditions = step.statement, _conditions(step)
        code = statement.code
        if is_markup(statement):
            return _LEAST_WORTH if self._called_in(statement) and len(conditions) < _MOST_CONDITIONS else 0
        if not _can_be_told(step):
            return 2 + min(3, 1.6 * self._topic_in(step.comment)) if step.comment else 0
        # The last step of a branch is what its condition decides.
        deciding = step.contexts[-1] if step.contexts and step.is_last else None
        tested = deciding.text if deciding else ""
        worth = min(3, 1.6 * self._topic_in(f"{statement.text} {step.comment} {tested}"))
        worth += 1.0 * bool(_LIMIT.search(f"{code} {tested}")) + 2.2 * bool(step.comment)
        called = [*self._called_in(statement), *(self._called_in(deciding) if deciding else ())]
        if any(symbol in cast for symbol in called):
            worth += 4
        elif called:
            worth += 1.4 + 0.5 * any(symbol.definition.doc for symbol in called)
        elif "(" in code:
            worth += 0.5 if _assigned(statement) else 1.0  # a call whose result is not kept has an effect
        if exits := _EXIT.match(code):
            if step.contexts and step.contexts[-1].kind == "callback":
                worth -= 0.5
            elif conditions:
                worth += 1.6
            elif code[exits.end() :].rstrip(";") not in _EMPTY_RESULTS:
                worth += 1.0
        elif deciding:
            worth += 0.6
        return worth / (1 + 0.12 * len(conditions))

    def _told(self, step: Step, cast: Sequence[Symbol]) -> Told:
        """A comment says more than the line below it, unless that line calls, leaves or has a limit."""
        code = step.statement.code
        is_telling = self._callee(step.statement) or _EXIT.match(code) or _LIMIT.search(code)
        is_brief = len(phrases(step.contexts)) + len(code) < 70 and step.is_last
        is_a_label = word_count(step.comment) < 4
        if step.comment and not (_can_be_told(step) and (is_telling or is_brief or is_a_label)):
            return Told((), step.comment)
        # Only a return needs to say which callback it is in, since it does not end the function.
        contexts = step.contexts if _EXIT.match(code) else tuple(c for c in step.contexts if c.kind != "callback")
        callee = self._callee(step.statement)
        said = documentation(callee.definition) if callee and callee not in cast else ""
        comment = step.comment if len(step.comment) >= len(said) else ""
        return Told(contexts, comment, *self._clause(step, "" if comment else said))

    def _callee(self, statement: Statement) -> Symbol | None:
        """The outermost of the repository's functions that it calls."""
        places = {symbol: statement.code.find(f"{symbol.definition.name}(") for symbol in self._called_in(statement)}
        return min((symbol for symbol in places if places[symbol] >= 0), key=places.__getitem__, default=None)

    def _clause(self, step: Step, doc: str = "", in_full: bool = False) -> tuple[str, str]:
        """Such as "calls send()" or "returns `None`", and the name that a call's result gets. `doc` is the callee's."""
        statement = step.statement
        code = statement.code.rstrip(";,")
        exits, name = _EXIT.match(code), _assigned(statement)
        if exits and exits[1] not in _EXIT_VERBS:
            return "leaves the loop" if exits[1] == "break" else "skips the item", ""
        if is_markup(statement):
            shown = (label(symbol.definition, qualified=False) for symbol in self._called_in(statement))
            return f"renders markup with {series(shown, 4)}".removesuffix(" with "), ""
        found = exits or _ASSIGNMENT.match(code)
        start = found.end() if found else 0
        verb = _EXIT_VERBS[exits[1]] if exits else ""
        if self._family == "go" and exits and (failure := _GO_FAILURE.match(code, start)):
            verb, start = "fails with", failure.end()
        if self._family == "rust" and step.is_last and not found and not statement.code.endswith(";"):
            # A block's last expression is its value.
            verb = "returns" if not step.contexts else "" if re.match(r"\w+!|.*\w\.\w+\(", code) else "gives"
        code, text = code[start:], statement.text[start : len(code)]
        callee = self._callee(statement)
        if callee and (arguments := _arguments(code, callee)):
            call = f"calls {self._names.seen_from(self._symbol, callee)}"
            if doc:
                call += f' ("{doc}")'
            if in_full or _LIMIT.search(code[arguments]) or (not doc and re.search(r'"""|\w\(', code[arguments])):
                call += f" with {quoted_code(text[arguments], 80)}"
            return (f"{call} and {verb} the result", "") if verb else (call, name)
        value = quoted_code(text, 110) + (f' ({callee.definition.name}: "{doc}")' if callee and doc else "")
        if verb:
            return f"{verb} {value}" if text else verb, ""
        if name:
            return f"sets {quoted_code(name, 40)} to {value}", ""
        return f"{'calls' if code.endswith(')') else 'runs'} {value}", ""


def _is_accessor(call: Edge) -> bool:
    definition = call.target.definition
    return (
        bool(definition.owner) and call.arguments == 0 and definition.end - definition.line <= 2 and not definition.doc
    )


def _arguments(code: str, callee: Symbol) -> slice | None:
    """Where they stand, if the expression is this call and no more."""
    found = re.match(rf"(?:await |try |new )*[\w$.:>-]*?{re.escape(callee.definition.name)}(?=\()", code)
    end = past_bracket(code, found.end()) if found else 0
    if not found or not end or code[end:].removeprefix(".await").strip("?"):
        return None
    return slice(found.end() + 1, end - 1)


def _can_be_told(step: Step) -> bool:
    code = step.statement.code
    return bool(code) and len(_conditions(step)) <= _MOST_CONDITIONS and not _LOGGING.match(code)


def _conditions(step: Step) -> list[Context]:
    return [context for context in step.contexts if context.kind not in ("inside", "callback")]


def _assigned(statement: Statement) -> str:
    """What it sets, unless that is only Go's error or nothing."""
    found = None if _EXIT.match(statement.code) else _ASSIGNMENT.match(statement.code)
    return statement.text[slice(*found.span(1))] if found and found[1] not in ("err", "_") else ""
