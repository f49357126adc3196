"""One function in short sentences: its most telling steps, in their order."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from outrider.base.patterns import lazy
from outrider.base.wording import series
from outrider.find.core import Search
from outrider.find.overview.clauses import (
    EXIT,
    LIMIT,
    LITERAL,
    LOGGING,
    Callee,
    Clause,
    assigned,
    clause_for,
    is_result_of,
)
from outrider.find.overview.comments import documentation
from outrider.find.overview.names import Names, word_count
from outrider.find.overview.sentences import Told, phrases, sentences_for
from outrider.find.overview.statements import Statement, statements_of
from outrider.find.overview.steps import READ_LANGUAGES, Context, Step, comments_in, is_markup, steps_in
from outrider.find.utilities import is_utility
from outrider.find.wording import label
from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph import Edge, Symbol
from outrider.index.graph.dialects import family_of
from outrider.index.words import terms

_MOST_CONDITIONS = 3
_MOST_STEPS = 14
_MANY_STEPS = 24
_WORTH_TELLING = 1.4
_WORTH_FILLING = 0.4  # while a passage is under half of its room
_PLAIN_LENGTH = 20  # words; a longer step must be worth more
_BRIEF = 130  # characters of a step with its conditions
_ROOM_FOR_WHOLE = 1.5  # times its share of words, that a function may take if none of it is then left out

_DEFAULT = lazy(r"\w+(?:: [\w. |]+)? ?= ?(?!0\b(?!\.))\d[\d._]*(?=[,)])")
_STARTS_EMPTY = lazy(r'= (?:[\w.\[\]]*(?:\{\}|\[\])|nil|None|null|"");?$')
_PATTERN = lazy(r"\[\^|\\[dwsb]|\.[*+]\??\)|\][*+]|\(\?")  # of a regular expression
_EMPTY_RESULTS = ("", "nil", "Ok(())")


class Narration:
    def __init__(self, search: Search, names: Names, symbol: Symbol) -> None:
        self._search, self._names, self._symbol = search, names, symbol
        language = search.index.files[symbol.path].language
        self._family = family_of(language)
        statements = statements_of(search.index, symbol.path, symbol.definition)
        self.heading = statements[0].text if statements else ""
        self._heading_code = statements[0].code if statements else ""
        body = statements[1:]
        self._steps = list(steps_in(body, self._family) if language in READ_LANGUAGES else comments_in(body))

    @cached_property
    def calls(self) -> list[Edge]:
        """Of the repository's functions and documented types, less accessors, utilities and what is only logged."""
        search, definition = self._search, self._symbol.definition
        logs = [step.statement for step in self._steps if LOGGING.match(step.statement.code)]
        return [
            edge
            for edge in search.evidence.graph.callees(self._symbol.path, definition.line, definition.end)
            if (edge.target.definition.kind in CALLABLE_KINDS or edge.target.definition.doc)
            and edge.target != self._symbol
            and not any(log.line <= edge.line <= log.end for log in logs)
            and not _is_accessor(edge)
            and not is_utility(search, edge.target)
        ]

    def callees_on_topic(self) -> list[Symbol]:
        called = (
            symbol
            for step in self._on_topic
            for symbols in (self._called_in(step.statement), *map(self._called_in, step.contexts[-1:]))
            for symbol in symbols
        )
        return list(dict.fromkeys(called))

    def sentences(self, most_words: int, cast: Sequence[Symbol]) -> list[str]:
        """`cast` are the functions that get sentences of their own: a call of one is a step to keep."""
        if len(self._steps) <= _MANY_STEPS:
            every = [step for step in self._steps if step.comment or (_can_be_told(step) and not _is_idle(step))]
            whole = self._in_words([(step, self._told(step, cast, is_whole=True)) for step in every])
            if word_count(*whole) <= _ROOM_FOR_WHOLE * most_words:
                return whole
        on_topic = {step.statement.line for step in self._on_topic}
        steps = [s for s in self._steps if s.statement.line in on_topic or self._callee(s.statement) in cast]
        worth = [self._worth(step, cast) for step in steps]
        best = sorted(range(len(steps)), key=lambda at: -worth[at])[: 2 * _MOST_STEPS]
        told = {at: self._told(steps[at], cast) for at in best if worth[at] >= _WORTH_FILLING}
        length = {at: max(_PLAIN_LENGTH, word_count(*sentences_for([told[at]]))) for at in told}
        chosen: dict[int, Told] = {}
        sentences: list[str] = []
        for at in sorted(told, key=lambda at: -worth[at] / length[at] ** 0.7)[:_MOST_STEPS]:
            if worth[at] < _WORTH_TELLING and word_count(*sentences) >= most_words / 2:
                continue
            more = chosen | {at: told[at]}
            longer = self._in_words([(steps[place], more[place]) for place in sorted(more)])
            if word_count(*longer) <= most_words:
                chosen, sentences = more, longer
        return sentences

    def _in_words(self, chosen: list[tuple[Step, Told]]) -> list[str]:
        """A way out that is left untold is marked at the next step that it may forestall, and at each later result."""
        spoken = {id(step) for step, told in chosen if told.clause}
        untold = [step for step in self._exits if id(step) not in spoken]
        marked: set[int] = set()
        said = []
        for step, told in chosen:
            earlier = {id(way_out) for way_out in untold if told.clause and _may_forestall(way_out, step)}
            is_a_result = bool(earlier) and step in self._exits and not _is_a_check(step)
            said.append(told._replace(follows_exit=is_a_result or bool(earlier - marked)))
            marked |= earlier
        return list(sentences_for(said))

    @cached_property
    def _exits(self) -> list[Step]:
        """In Rust and Ruby, a function's last expression is one too."""
        ends = self._family in ("rust", "ruby")
        return [
            step
            for step in self._steps
            if re.match(r"(?:return|raise|throw|continue)\b", step.statement.code)
            or (ends and step.is_last and not step.contexts)
        ]

    def defaults(self) -> list[str]:
        """The parameters that default to a number, as in `retries=5`."""
        code = self._heading_code
        return [
            found[0]
            for found in _DEFAULT.finditer(code)
            if code.count("(", 0, found.start()) - code.count(")", 0, found.start()) == 1
        ]

    def condition_of(self, call: Edge) -> str:
        """Such as "if `ready`"; "" if the call is always made, or in several places."""
        if sum(edge.target == call.target for edge in self.calls) > 1:
            return ""
        step = self._step_at(call.line)
        conditions = step.contexts if step else ()
        return phrases(conditions) if len(conditions) < _MOST_CONDITIONS else ""

    def use_of_result(self, call: Edge) -> str:
        """What is done with the result of the call, as a sentence's end; "" if that is not plain."""
        line, called = call.line, call.target.definition.name
        step = self._step_at(line)
        if not step:
            for inner in filter(_can_be_told, self._steps):
                test = inner.contexts[-1] if inner.contexts else None
                if test and test.kind in ("if", "unless") and test.line <= line <= test.end:
                    return f"tests the result: {self._after(inner, inner.contexts[:-1])}"
            return ""
        name = assigned(step.statement)
        if not re.fullmatch(r"[\w$.]+", name) or not is_result_of(step.statement, called):
            return ""
        mention = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
        for later in filter(_can_be_told, self._steps[self._steps.index(step) + 1 :]):
            if assigned(later.statement) == name:
                break
            # Outside of the call's own block, the step may be in a branch that excludes it.
            if mention.search(later.statement.code) and later.contexts[: len(step.contexts)] == step.contexts:
                return f"keeps the result in `{name}`; {self._after(later, step.contexts)}"
        return ""

    def _after(self, step: Step, past: tuple[Context, ...]) -> str:
        opening = phrases([context for context in step.contexts if context not in past])
        return f"{opening + ',' if opening else 'later'} it {self._clause(step, with_arguments=True).text}"

    def _step_at(self, line: int) -> Step | None:
        return next((step for step in self._steps if step.statement.line <= line <= step.statement.end), None)

    def _called_in(self, place: Statement | Context) -> list[Symbol]:
        return [edge.target for edge in self.calls if place.line <= edge.line <= place.end]

    def _callee(self, statement: Statement) -> Symbol | None:
        """The outermost of the repository's functions that it calls."""
        places = {symbol: statement.code.find(f"{symbol.definition.name}(") for symbol in self._called_in(statement)}
        return min((symbol for symbol in places if places[symbol] >= 0), key=places.__getitem__, default=None)

    @cached_property
    def _on_topic(self) -> list[Step]:
        """All steps, but of a long function with other business too, those that have the most to do with the topic."""
        definition, steps = self._symbol.definition, self._steps
        if len(steps) <= _MANY_STEPS:
            return steps
        shares = [self._topic_in(self._words_of(step)) for step in steps]
        if max(shares) <= 2.5 * self._topic_in(f"{definition.name} {definition.doc}"):
            return steps
        least = max(shares) * (0.42 if len(steps) <= 3 * _MANY_STEPS else 0.25)
        return [step for step, share in zip(steps, shares, strict=True) if share >= least]

    def _words_of(self, step: Step) -> str:
        """Its own, those of its nearest condition, and those that document what it calls."""
        documented = (symbol.definition.doc for symbol in self._called_in(step.statement))
        return " ".join([step.statement.text, step.comment, *(c.text for c in step.contexts[-1:]), *documented])

    def _topic_in(self, text: str) -> float:
        return sum(self._weights[term] for term in sorted(self._weights.keys() & terms(text)))

    @cached_property
    def _weights(self) -> dict[str, float]:
        """1 for the rarest of the query's words that it has. Those of its name are in most lines, and count less."""
        definition, rarity = self._symbol.definition, self._search.evidence.whole
        text = " ".join(map(self._words_of, self._steps))
        found = self._search.relevance.topic.intersection(terms(f"{definition.name} {text}"), rarity)
        rarest, own = max((rarity[term] for term in found), default=1), terms(definition.name)
        return {term: rarity[term] / rarest * (0.4 if term in own else 1) for term in found}

    @cached_property
    def _deciding_names(self) -> set[str]:
        """The names in its conditions and results. A step that sets one explains those."""
        contexts = {context.text for step in self._steps for context in _conditions(step)}
        results = [step.statement.code for step in self._steps if EXIT.match(step.statement.code)]
        return set(re.findall(r"[\w$]+", " ".join([*contexts, *results])))

    def _worth(self, step: Step, cast: Sequence[Symbol]) -> float:
        statement, conditions = step.statement, _conditions(step)
        code = statement.code
        if is_markup(statement):
            return _WORTH_TELLING if self._called_in(statement) and len(conditions) < _MOST_CONDITIONS else 0
        if not _can_be_told(step) or _is_idle(step):
            return self._worth_of_comment(step) + min(3, 1.2 * self._topic_in(step.comment))
        # The last step of a branch is what its condition decides.
        deciding = step.contexts[-1] if step.contexts and step.is_last else None
        tested = deciding.text if deciding else ""
        worth = min(3, 1.2 * self._topic_in(f"{statement.text} {step.comment} {tested}"))
        worth += 0.6 * min(1, self._topic_in(code)) + 0.6 * min(1, self._topic_in(tested))
        worth += 0.8 * bool(LITERAL.search(code) and not re.match(r"raise|throw", code))
        worth += 1.5 * bool(LITERAL.search(code) and _PATTERN.search(statement.text))
        worth += 1.0 * bool(LIMIT.search(f"{code} {tested}")) + self._worth_of_comment(step)
        worth += max(self._worth_of_calls(place, cast) for place in (statement, deciding) if place) or _effect(step)
        worth += 0.6 * ("(" in code and assigned(statement) in self._deciding_names)
        if not (exits := EXIT.match(code)):
            worth += 0.6 * bool(deciding)
        elif step.contexts and step.contexts[-1].kind == "callback":
            worth -= 0.5
        elif conditions:
            worth += 1.2
        elif code[exits.end() :].rstrip(";") not in _EMPTY_RESULTS:
            worth += 1.0
        if step.contexts and step.contexts[-1].kind == "callback" and not self._called_in(statement):
            worth *= 0.6
        if code.rstrip(";") in ("break", "continue"):
            worth *= 0.6
        if any(context.kind == "default" for context in conditions):  # it means little without the other cases
            worth /= 2
        return worth / (1 + 0.12 * len(conditions) + 0.25 * any(context.kind == "inside" for context in step.contexts))

    def _worth_of_comment(self, step: Step) -> float:
        """In a short function comments are the outline, and in a long one mostly asides."""
        if not step.comment or next(other for other in self._steps if other.comment == step.comment) is not step:
            return 0
        return 2.2 if len(self._steps) <= 3 * _MANY_STEPS else 1.0

    def _worth_of_calls(self, place: Statement | Context, cast: Sequence[Symbol]) -> float:
        """A long function does more than a short one, and only its first call is news."""
        worth = 0.0
        for symbol in self._called_in(place):
            definition = symbol.definition
            own = 1 + min(1.2, (definition.end - definition.line) / 30) + 0.3 * bool(definition.doc)
            worth = max(worth, (3.5 if symbol in cast else own) if self._is_first_call(symbol, place) else 0.8)
        return worth

    def _is_first_call(self, symbol: Symbol, place: Statement | Context) -> bool:
        return next(edge.line for edge in self.calls if edge.target == symbol) >= place.line

    def _told(self, step: Step, cast: Sequence[Symbol], is_whole: bool = False) -> Told:
        """A comment says more than the line below it, unless that line calls, leaves, has a value or is brief."""
        code, callee = step.statement.code, self._callee(step.statement)
        is_telling = is_whole or callee or EXIT.match(code) or LIMIT.search(code) or LITERAL.search(code)
        is_brief = len(phrases(step.contexts)) + len(code) < _BRIEF
        is_a_label = word_count(step.comment) < 4
        if step.comment and not (_can_be_told(step) and not _is_idle(step) and (is_telling or is_brief or is_a_label)):
            return Told((), step.comment)
        is_news = callee and callee not in cast and self._is_first_call(callee, step.statement)
        said = documentation(callee.definition) if callee and is_news else ""
        # What only repeats the name, as in "gets the user", is not worth its words.
        said = said if callee and len(set(terms(said)) - set(terms(callee.definition.qualified_name))) > 2 else ""
        comment = step.comment if len(step.comment) >= len(said) else ""
        return Told(step.contexts, comment, *self._clause(step, "" if comment else said))

    def _clause(self, step: Step, doc: str = "", with_arguments: bool = False) -> Clause:
        if is_markup(step.statement):
            shown = series((label(symbol.definition, False) for symbol in self._called_in(step.statement)), 4)
            return Clause(f"builds markup that uses {shown}" if shown else "builds markup")
        symbol = self._callee(step.statement)
        callee = Callee(symbol.definition.name, self._names.seen_from(self._symbol, symbol), doc) if symbol else None
        return clause_for(step, self._family, callee, with_arguments)


def _is_accessor(call: Edge) -> bool:
    """Its call is better quoted than explained."""
    definition = call.target.definition
    longest = 4 if re.match(r"[gGsS]et[A-Z_]", definition.name) else 2
    return (
        bool(definition.owner)
        and definition.end - definition.line <= longest
        and not (call.arguments and definition.doc)
    )


def _effect(step: Step) -> float:
    """Of a call of a library. One whose result is not kept is made for what it does."""
    if "(" not in step.statement.code:
        return 0
    return 0.5 if assigned(step.statement) else 1.0


def _can_be_told(step: Step) -> bool:
    code = step.statement.code
    is_shallow = len(_conditions(step)) <= _MOST_CONDITIONS and len(step.contexts) <= _MOST_CONDITIONS + 1
    return bool(code) and is_shallow and not LOGGING.match(code)


def _is_idle(step: Step) -> bool:
    """It only starts a variable empty, or ends a case."""
    code = step.statement.code
    if not step.contexts:
        return bool(_STARTS_EMPTY.search(code))
    return code == "break;" and step.contexts[-1].kind in ("case", "default")


def _is_a_check(way_out: Step) -> bool:
    return bool(way_out.contexts) and way_out.contexts[-1].kind in ("if", "unless")


def _may_forestall(way_out: Step, step: Step) -> bool:
    """Whether it comes first, and stands in a branch of a block that `step` is in too."""
    pairs = zip(way_out.contexts, step.contexts, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    own, other = way_out.contexts[shared:], step.contexts[shared:]
    if way_out.statement.line >= step.statement.line or not own:
        return False
    if other and (other[0].failed or other[0].kind in ("case", "default", "catch")) and own[0].kind != "for":
        return False  # they are alternatives
    walls: tuple[str, ...] = ("inside", "callback", "block")
    if not re.match(r"return|raise|throw", way_out.statement.code):
        walls += ("for", "while")
    return not any(context.kind in walls for context in own)


def _conditions(step: Step) -> list[Context]:
    return [context for context in step.contexts if context.kind not in ("inside", "callback", "block")]
