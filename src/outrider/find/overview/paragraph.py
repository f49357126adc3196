"""The overview of a topic: where it is, who enters, what is done step by step, and where the result goes."""

from collections.abc import Iterator
from posixpath import commonpath, dirname

from outrider.base.wording import counted, series
from outrider.find.core import Match, Search
from outrider.find.overview.comments import documentation, longer_documentation
from outrider.find.overview.names import Names, entry_mark, quoted_code, word_count
from outrider.find.overview.statements import Statement, statements_of
from outrider.find.overview.story import Story
from outrider.find.overview.values import values
from outrider.find.reasons import line_text
from outrider.find.relevance import effective_role
from outrider.find.surroundings import Surroundings
from outrider.find.wording import MOST_WORDS, label
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS
from outrider.index.graph import Edge, Symbol
from outrider.index.graph.scope import Scope
from outrider.index.words import terms

_LEAST_WORDS = 100
_STORY_WORDS = 260  # for all that functions do
_QUICK_STORY_WORDS = 130
_CENTRE_WORDS = 140
_OTHER_WORDS = 65
_LONG_FUNCTION = 60  # lines
_DOC_WIDTH = 220
_TABLE_WIDTH = 450  # of a list or table in the first file, which may be the whole answer
_MOST_LINES = 3  # quoted from a file that has no definitions


class Paragraph:
    def __init__(self, search: Search, grown: Surroundings) -> None:
        self._search, self._grown, self._index = search, grown, search.index
        self._names = Names(grown)
        self._story = Story(search, grown, self._names)
        self._core = grown.core or grown.matches[:1]
        self._told: list[Symbol] = []

    def write(self, subject: str) -> str:
        first, *others = self._core
        # A type, a line of a template or a name that was asked for leads. A table of values follows its use.
        opens_at = first.parts[0].definition if first.parts else None
        leads = self._search.relevance.entity or not (opens_at and opens_at.kind in VALUE_KINDS)
        declared = list(self._without_steps(first, _MOST_LINES))
        story = [*self._way_in(), *self._steps(), *self._result()]
        body = [self._location(subject), *([*declared, *story] if leads else [*story, *declared])]
        body += self._values(" ".join(body))
        for match in filter(self._is_untold, others[:2]):
            body += self._without_steps(match, 1) if word_count(*body) < _STORY_WORDS else ()
        further = self._further()
        while word_count(*body, *self._ending()) < _LEAST_WORDS and (sentence := next(further, "")):
            body.append(sentence)
        ending = self._ending()
        while len(body) > 1 and word_count(*body, *ending) > MOST_WORDS:
            body.pop()
        return " ".join([*body, *ending])

    def _location(self, subject: str) -> str:
        # A file that only uses what a change removes has no share in the change, and so no score.
        paths = [match.path for match in self._core if match.score]
        stale = [match.path for match in self._core if not match.score]
        sentences = [self._where(subject, paths)] if paths else []
        sentences += [f"Something that is gone is still used in {series(stale, 6)}."] if stale else []
        return " ".join(sentences)

    @staticmethod
    def _where(subject: str, paths: list[str]) -> str:
        folder = commonpath([dirname(path) for path in paths])
        if len(paths) > 1 and "/" in folder:
            return f"{subject} is under {folder}/, in {series((path[len(folder) + 1 :] for path in paths), 6)}."
        return f"{subject} is in {series(paths, 6)}."

    def _without_steps(self, match: Match, most_lines: int) -> Iterator[str]:
        """What the match opens at, if that is no function: a type, a value or plain lines."""
        if not match.parts:
            return
        if definition := match.parts[0].definition or next((symbol.definition for symbol in match.symbols), None):
            if definition.kind not in CALLABLE_KINDS and not definition.value:
                yield self._declaration(Symbol(match.path, definition))
            if match.parts[0].definition:
                return
        for line in sorted({part.line for part in match.parts[:most_lines] if not part.definition}):
            is_import = line in Scope(self._index, match.path).import_lines
            if not is_import and (text := line_text(self._search.evidence, match.path, line)):
                yield f"Line {line} of {self._names.file(match.path)} reads {quoted_code(text, 160)}."

    def _declaration(self, symbol: Symbol) -> str:
        definition = symbol.definition
        self._told.append(symbol)
        facts = [f'is documented as "{said}"'] if (said := documentation(definition)) else []
        if definition.bases:
            is_rust = self._index.files[symbol.path].language == "rust" and definition.kind != "trait"
            facts.append(f"{'implements' if is_rust else 'derives from'} {series(definition.bases)}")
        topic = self._search.relevance.topic - set(terms(definition.name))
        outline = self._index.outline(symbol.path).definitions
        methods = [other for other in outline if other.owner == definition.name and other.kind not in VALUE_KINDS]
        methods.sort(key=lambda method: (method.name.startswith("_"), topic.isdisjoint(terms(method.name))))
        if methods:
            facts.append(f"has {series((label(method, qualified=False) for method in methods), 4)}")
        elif statements := statements_of(self._index, symbol.path, definition):
            width = _TABLE_WIDTH if definition.kind in VALUE_KINDS and symbol.path == self._core[0].path else 200
            facts.append(f"reads {quoted_code(_as_written(statements), width)}")
        if users := [edge for edge in self._story.callers(symbol) if edge.source and edge.source not in methods]:
            facts.append(f"is used by {series((self._caller(symbol, edge) for edge in users), 2)}")
        return f"The {definition.kind} {self._heading(symbol)} {'; it '.join(facts) or 'is defined there'}."

    def _way_in(self) -> Iterator[str]:
        way = self._story.way_in
        if not way:
            return
        links, cast = [], self._story.cast
        for edge in way:
            verb = "uses" if edge.arguments is None else "calls"
            is_function = edge.source and edge.source.kind in CALLABLE_KINDS
            caller = Symbol(edge.path, edge.source or edge.target.definition)
            condition = self._story.narration(caller).condition_of(edge) if is_function else ""
            callee = self._names.seen_from(caller, edge.target)
            links.append(
                f"{verb} {callee}{f' ({condition})' if condition and caller not in cast and edge in way[-2:] else ''}"
            )
        yield f"One way in: {self._caller(None, way[0])} {', which '.join(links)}."
        entered = next((edge for edge in reversed(way) if edge.path != edge.target.path), way[0])
        callers = self._story.callers(entered.target)
        if others := [edge for edge in callers if (edge.path, edge.source) != (entered.path, entered.source)]:
            names = series((self._caller(entered.target, edge) for edge in others), 2)
            yield f"{label(entered.target.definition)} is also used by {names}."

    def _steps(self) -> Iterator[str]:
        story = self._story
        cast = story.cast
        room = _QUICK_STORY_WORDS if self._grown.level == "quick" else _STORY_WORDS
        words: dict[Symbol, int] = {}
        for symbol in cast:
            most = min(room, self._words_for(symbol))
            if most >= _OTHER_WORDS / 2 and (passage := self._passage(symbol, most, cast)):
                words[symbol] = most
                room -= word_count(passage)
        for symbol in story.in_call_order(list(words)):
            self._told.append(symbol)
            yield self._passage(symbol, words[symbol], list(words))

    def _words_for(self, symbol: Symbol) -> int:
        """A long function that the centre calls may be where the work is done."""
        story = self._story
        if symbol == story.centre:
            return _CENTRE_WORDS if story.cast[1:] else _STORY_WORDS
        is_long = symbol.definition.end - symbol.definition.line > _LONG_FUNCTION
        return 2 * _OTHER_WORDS if is_long and symbol == story.cast[1] else _OTHER_WORDS

    def _passage(self, symbol: Symbol, most_words: int, cast: list[Symbol]) -> str:
        narration, heading = self._story.narration(symbol), self._heading(symbol)
        said = longer_documentation(symbol.definition, self._index.lines(symbol.path), _DOC_WIDTH)
        opening = f'{heading}: "{said}".' if said else ""
        sentences = narration.sentences(most_words - word_count(opening or heading), cast)
        if defaults := narration.defaults():
            sentences.insert(0, f"It defaults to {series(map(quoted_code, defaults), 4)}.")
        if said:
            return " ".join([opening, *sentences])
        if not sentences:
            return f"{heading} reads {quoted_code(narration.heading, 160)}." if symbol == self._story.centre else ""
        first, *rest = sentences
        if first.startswith("It "):
            return " ".join([f"{heading} {first.removeprefix('It ')}", *rest])
        return " ".join([f"In {heading}, {first[0].lower()}{first[1:]}", *rest])

    def _heading(self, symbol: Symbol) -> str:
        is_named_before = self._story.way_in and self._story.way_in[0].source == symbol.definition
        mark = "" if is_named_before else entry_mark(symbol.definition)
        return (
            f"{label(symbol.definition)} ({self._names.at(symbol)}{f', entry point {quoted_code(mark)}' * bool(mark)})"
        )

    def _result(self) -> Iterator[str]:
        """What the nearest caller that was not told of does with the result."""
        for edge in reversed(self._story.way_in):
            if edge.source and (caller := Symbol(edge.path, edge.source)) not in self._told:
                if edge.arguments is not None and (use := self._story.narration(caller).use_of_result(edge)):
                    yield f"Back from {label(edge.target.definition)}, {label(edge.source)} {use}."
                return

    def _values(self, text: str) -> Iterator[str]:
        functions = [symbol for symbol in self._told if symbol.definition.kind in CALLABLE_KINDS]
        if found := values(self._search, self._grown, functions, text):
            self._told += found
            said = (
                f"{label(value.definition)} = {value.definition.value} ({self._names.at(value)})" for value in found
            )
            yield f"Values set in the code: {', '.join(said)}."

    def _further(self) -> Iterator[str]:
        """For a paragraph that is still short: the other matches, and then the other listed source."""
        grown = self._grown
        symbols = [symbol for match in grown.matches for symbol in match.symbols[: None if match.is_core else 1]]
        if grown.level != "quick":
            listed = ((item.path, part.definition) for item in grown.items.values() for part in item.parts[:1])
            symbols += [Symbol(path, definition) for path, definition in listed if definition]
        for symbol in symbols:
            is_source = effective_role(self._index, symbol.path) == "source" or symbol.path == self._core[0].path
            if symbol in self._told or symbol.definition.value or not is_source or self._story.is_inline_test(symbol):
                continue
            if symbol.definition.kind not in CALLABLE_KINDS:
                yield self._declaration(symbol)
            elif symbol.definition.end - symbol.definition.line > 2 and (
                passage := self._passage(symbol, _OTHER_WORDS, self._told)
            ):
                self._told.append(symbol)
                yield passage

    def _ending(self) -> list[str]:
        grown = self._grown
        sentences = []
        if others := [match for match in grown.matches if not match.is_core and self._is_untold(match)]:
            sentences.append(f"Also matching: {series(map(self._lead, others), 3)}.")
        matched = {match.path for match in grown.matches} | grown.distant
        added = [path for path in grown.items if path not in matched]
        for role, heading in (("test", "Tests are"), ("config", "Config is")):
            if paths := [path for path in added if effective_role(self._index, path) == role]:
                sentences.append(f"{heading} in {series(paths)}.")
        if grown.additional and grown.level == "medium":
            sentences.append(f"What MUST READ defines is also used in {counted(grown.additional, 'unlisted file')}.")
        elif grown.additional:
            sentences.append(f"{grown.additional} additional files exist.")
        return sentences

    def _is_untold(self, match: Match) -> bool:
        return all(symbol.path != match.path for symbol in self._told)

    def _caller(self, called: Symbol | None, edge: Edge) -> str:
        if not edge.source:
            return f"line {edge.line} of {self._names.file(edge.path)}"
        source = Symbol(edge.path, edge.source)
        name = (
            self._names.seen_from(called, source)
            if called
            else f"{label(edge.source)} in {self._names.file(edge.path)}"
        )
        mark = entry_mark(edge.source)
        return f"{name} (entry point {quoted_code(mark)})" if mark else name

    def _lead(self, match: Match) -> str:
        file = self._names.file(match.path)
        return f"{label(match.symbols[0].definition)} in {file}" if match.symbols else file


def _as_written(statements: list[Statement]) -> str:
    """On one line, with a mark for each block that is left out."""
    text = " ".join(statement.text + " …" * bool(statement.inner) for statement in statements)
    return text.rstrip(",;") + " …" * (text.count("{") > text.count("}") and not text.endswith("…"))
