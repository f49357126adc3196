"""The links, paths, names and commands that a change adds to documents, comments and examples, each looked up."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from outrider.base.text import decode
from outrider.index.claims import paths
from outrider.index.claims.anchors import check_anchors
from outrider.index.claims.commands import Commands
from outrider.index.claims.documents import describes_the_present, document_at, is_illustration
from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.misses import MISSING_NAME, MISSING_PATH, Miss
from outrider.index.claims.project import Project
from outrider.index.claims.symbols import Symbols
from outrider.index.imports.paths import folder_of
from outrider.index.roles import role
from outrider.index.snapshot import Snapshot
from outrider.index.syntax import descendants, line, text
from outrider.proof.changed_files import ChangedFile
from outrider.proof.essence import is_prose, parsed

_PAGES = (".md", ".mdx", ".markdown", ".rst", ".txt")
_URL = re.compile(r"https?://[^\s<>()\[\]\"'`]+")
_SPAN = re.compile(r"`+~?([^`\n]+)`+")


class Claims(NamedTuple):
    false: list[Miss]
    doubtful: list[Miss]  # not found either, but they may be the reader's own, another project's, or of the past
    urls: set[str]
    only_links: list[str]  # documents about the past or the future, in which nothing else is looked up
    unread: list[str]  # files of a format that Outrider can't read


def added_claims(index: Snapshot, files: list[ChangedFile]) -> Claims:
    project, claims = Project(index), Claims([], [], set(), [], [])
    checker = _Checker(project)
    for file in (file for file in files if file.changed.new and b"\0" not in file.new):
        old, new = (decode(data).replace("\r\n", "\n") for data in (file.old, file.new))
        claims.urls.update(set(_URL.findall(new)).difference(_URL.findall(old)))
        if file.path.lower().endswith(_PAGES):
            document = document_at(project, file.path, new)
            misses = list(checker.of_links(document))
            if describes_the_present(document):
                misses += checker.of_text(document)
            else:
                claims.only_links.append(file.path)
        elif in_code := _document_in_code(file, new):
            document, misses = in_code, list(checker.of_code(in_code))
        else:
            claims.unread.append(file.path)
            continue
        for miss in misses:
            if _is_added(miss, document, old):
                (claims.doubtful if miss.needs_history else claims.false).append(miss)
    return claims


class _Checker:
    def __init__(self, project: Project) -> None:
        self._project, self._symbols, self._commands = project, Symbols(project), Commands(project, is_strict=True)

    def of_links(self, document: Document) -> Iterator[Miss]:
        plain = _without_prose(document)
        yield from filter(None, (paths.check_link(self._project, plain, link) for link in plain.links))
        yield from check_anchors(self._project, plain)

    def of_text(self, document: Document) -> Iterator[Miss]:
        """Prose can show that a file or a command is the reader's own. That is then reported, and never hidden."""
        project, plain = self._project, _without_prose(document)
        yield from self.of_code(plain)
        in_context = [*paths.check_spans(project, document), *self._commands.check(project, document)]
        yield from (self._of_a_path(document, miss) if miss.rule == MISSING_PATH else miss for miss in in_context)
        seen = {(miss.name, miss.where) for miss in in_context}
        for miss in (*paths.check_spans(project, plain), *self._commands.check(project, plain)):
            if (miss.name, miss.where) not in seen:
                yield miss._replace(needs_history=True)

    def of_code(self, document: Document) -> Iterator[Miss]:
        """A function without its module or class could be any library's."""
        for miss in self._symbols.check(self._project, document):
            is_in_prose = miss.rule == MISSING_NAME
            yield miss._replace(needs_history=miss.name.endswith("()")) if is_in_prose else miss

    def _of_a_path(self, document: Document, miss: Miss) -> Miss:
        """It is the project's if its folder is, or if it would lie in the project's manual."""
        is_in_a_folder = folder_of(miss.paths[0]) in self._project.folders or miss.name.startswith("docs/")
        is_a_plain_file = not miss.name.startswith(".") and not miss.name.endswith("/")
        is_sure = is_in_a_folder and is_a_plain_file and not paths.is_made_in(document, miss.name)
        spans = (span for span in document.spans if span.line == miss.where.start and miss.name in span.text)
        return miss._replace(needs_history=not is_sure or any(is_illustration(document, span) for span in spans))


def _without_prose(document: Document) -> Document:
    def bare(pieces: list[Piece]) -> list[Piece]:
        return [piece._replace(headings=(), context="", lead="") for piece in pieces]

    return replace(document, spans=bare(document.spans), links=bare(document.links), blocks=bare(document.blocks))


def _document_in_code(file: ChangedFile, source: str) -> Document | None:
    """The code spans of its comments. An example is one block too."""
    if not (tree := parsed(file.path, file.new)):
        return None
    document = Document(file.path, source)
    for node in filter(is_prose, descendants(tree.root)):
        for number, words in enumerate(text(node).split("\n"), line(node)):
            document.spans += [Piece(span, number, ()) for span in _SPAN.findall(words)]
    if role(file.path) == "example":
        document.blocks.append(Piece(source, 1, (), language=tree.language))
    return document


def _is_added(miss: Miss, document: Document, old: str) -> bool:
    spelling = miss.name if miss.name in document.text else miss.word or miss.name
    whole = re.compile(rf"(?<![\w-]){re.escape(spelling)}(?![\w-])")
    was_only_moved = 0 < len(whole.findall(document.text)) <= len(whole.findall(old))
    return document.line(miss.where.start) not in map(str.strip, old.split("\n")) and not was_only_moved
