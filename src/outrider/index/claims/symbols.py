"""Names that examples import or call, or that prose mentions, and that the code does not have."""

import builtins
import re
from collections.abc import Iterator

from outrider.index.claims.documents import (
    ILLUSTRATIVE,
    PLACEHOLDER,
    any_word,
    english_spans,
    is_current,
    is_illustration,
    sentence,
)
from outrider.index.claims.examples import Examples, shadows
from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.members import missing_member
from outrider.index.claims.misses import BROKEN_EXAMPLE, MISSING_NAME, Miss
from outrider.index.claims.paths import FILE_SUFFIX
from outrider.index.claims.project import Project
from outrider.index.claims.python_names import Missing
from outrider.index.locations import Location
from outrider.index.words import parts

_NAME = re.compile(r"([A-Za-z_]\w*(?:(?:\.|::)[A-Za-z_]\w*)*)(\([^()]*\))?")
_NOT_A_NAME = re.compile(r"\.(com|org|io|ai|dev|net|log|db|exe|conf|xml|csv|git|zip|d)$")
_STYLE_GUIDE = any_word(r"(coding|code)[-_]style|style[-_]?guide|idiomatic|conventions")
_READER_WRITES = any_word(r"define[sd]?|defining|implement\w*|overrid\w+|write|create an?|named|called|hooks?")
_ANOTHERS = re.compile(
    r"[A-Z][\w.]*'s|\b(?:in|from|of|with) [A-Z]|(?i:built-?in|standard library|stdlib|library|browser|native)"
)


class Symbols:
    def __init__(self, project: Project) -> None:
        self._project, self._examples = project, Examples(project)

    def check(self, project: Project, document: Document) -> Iterator[Miss]:
        if _STYLE_GUIDE.search(document.path):  # its names are made up
            return
        reported = set()
        for block, line, missing in self._examples.missing(document):
            is_to_write = re.search(rf"\b(def|class) {missing.word}\b", document.text)
            if is_current(block) and not PLACEHOLDER.search(missing.word) and not is_to_write:
                reported.add(missing.word)
                yield _miss(BROKEN_EXAMPLE, "has an example that uses", document, line, missing)
        for span in english_spans(document):
            match = _NAME.fullmatch(span.text)
            if (
                not match
                or PLACEHOLDER.search(name := match[1])
                or FILE_SUFFIX.search(name)
                or _NOT_A_NAME.search(name)
            ):
                continue
            is_qualified = parts(name) and re.search(r"[.:]", name)
            found = self._qualified(document, name, bool(match[2])) if is_qualified else None
            is_bare = bool(match[2]) and name.isidentifier()
            if is_bare and len(parts(name)) > 1 and not hasattr(builtins, name) and not project.spells(name):
                found = Missing(f"{name}()", name, next(iter(project.index.similar_names(name)), ""))
            if found and found.word not in reported and is_current(span) and not _defines(document, found.word):
                miss = _miss(MISSING_NAME, "mentions", document, span.line, found)
                is_own = self._seems_own(document, span, name) if is_bare else not is_illustration(document, span)
                # Sphinx resolves a reference to what the pages declare, which may be an interface with no code.
                is_reference = re.search(rf":\w+:`[~!]?{re.escape(name)}", span.context)
                yield miss._replace(needs_history=bool(is_reference) or not is_own, prose=document.line(span.line))

    def _qualified(self, document: Document, name: str, is_call: bool) -> Missing | None:
        first, second, *_ = names = re.split(r"\.|::", name)
        python, packages = self._examples.python, self._examples.packages
        if first[0].isupper():
            is_theirs = _defines(document, first) or self._examples.is_imported_from_others(document, first)
            return None if is_theirs else missing_member(self._project, first, second, "::" if "::" in name else ".")
        if "::" in name:
            return packages.missing_in_crate(first, names[-1]) if first in packages.crates else None
        if not python.is_own(first):
            return self._examples.missing_in_go(document, first, second) if second[0].isupper() else None
        if not python.missing(f"{first}.{first}"):  # `from shop import shop` gives an object of the package's name
            return None
        if not (found := python.missing(name)) or shadows(document, first) or python.has_below(found):
            return None
        # Settings, loggers and metrics have dotted names too, which the code spells or puts together.
        is_code = is_call or names[2:] or second[0].isupper() or not self._project.spells(second)
        return found if is_code and not self._is_string(found) else None

    def _is_string(self, missing: Missing) -> bool:
        quoted = re.compile(rf"[\"']{re.escape(missing.name)}\b")
        return any(quoted.search(self._project.code(path)) for path in self._project.holding(missing.name))

    def _seems_own(self, document: Document, span: Piece, name: str) -> bool:
        """Whether a bare function name, which could be any library's, is offered as this project's."""
        prose = sentence(span)
        if ILLUSTRATIVE.search(prose) or _READER_WRITES.search(prose) or _ANOTHERS.search(prose):
            return False
        if name[0].isupper() and not self._project.go_modules:
            return False
        if any(name.lower() in block.text.lower() for block in document.blocks):
            return False  # it belongs to an example
        index = self._project.index
        if any(re.search(rf"\b(def|function|fn|func) {name}\b", index.source(path)) for path in index.containing(name)):
            return False  # or to another document's
        is_recommended = re.search(rf"\b(Call|Use|can call|can use) (the )?`+{name}\b", span.context)
        if is_recommended or index.close_spellings("defines", name, 0.87):
            return True
        calls = (_NAME.fullmatch(piece.text) for piece in document.spans if piece.headings == span.headings)
        beside = {match[1].rpartition(".")[2] for match in calls if match and match[2]} - {name}
        return not document.on_site and 2 * sum(bool(index.defining(neighbour)) for neighbour in beside) >= len(beside)


def _defines(document: Document, word: str) -> bool:
    definition = re.compile(
        rf"\b(?:def|class|function|fn|func|const|let|struct|type|interface|\)) {word}\b|\b{word} ?[:=]"
    )
    return any(word in block.text and definition.search(block.text) for block in document.blocks)


def _miss(rule: str, verb: str, document: Document, line: int, missing: Missing) -> Miss:
    title = f"{verb} `{missing.name}`, which does not exist"
    return Miss(rule, missing.name, Location(document.path, line), title, "", missing.instead, word=missing.word)
