"""Reading an index. Nothing is loaded before it is asked for."""

import sqlite3
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import msgspec

from outrider.base.git import WorkTree
from outrider.index.cache import Place
from outrider.index.catalogue import Catalogue
from outrider.index.content import Terms
from outrider.index.deferred import parsed_content
from outrider.index.facts import Call, Outline
from outrider.index.files import LeftOut, read_again
from outrider.index.languages import COMPONENTS
from outrider.index.text import Field, TextReader
from outrider.index.words import terms

T = TypeVar("T")

_decode_outline = msgspec.msgpack.Decoder(Outline).decode
_decode_calls = msgspec.msgpack.Decoder(tuple[Call, ...]).decode
_decode_terms = msgspec.msgpack.Decoder(Terms).decode


class Snapshot:
    """An index that does not change while it is read. Methods that take a path want one of `files`."""

    def __init__(self, tree: WorkTree, db: sqlite3.Connection, place: Place, not_files: dict[str, str]) -> None:
        self.tree, self.root, self.db = tree, tree.root, db
        self.text = TextReader(place.text)
        self.files = Catalogue(db)
        self._not_files = not_files
        self._views: dict[object, object] = {}
        self.outline: Callable[[str], Outline] = cache(lambda path: _decode_outline(self._stored("outline", path)))
        self.calls: Callable[[str], tuple[Call, ...]] = cache(lambda path: _decode_calls(self._stored("calls", path)))
        self.terms = cache(lambda path: _decode_terms(self._stored("terms", path)))
        self._parsed = cache(lambda path, key: parsed_content(place.parsed, self.root, self.files[path], key))
        self.source = cache(self._source)
        self.left_out_holding: Callable[[str], dict[str, str]] = cache(self._left_out_holding)
        self.lines: Callable[[str], list[str]] = cache(self._lines)

    def view(self, make: Callable[["Snapshot"], T]) -> T:
        """The one `make(self)`, so that what it works out lasts as long as the snapshot."""
        if make not in self._views:
            self._views[make] = make(self)
        return cast(T, self._views[make])

    def files_read(self) -> int:
        return max(self.source.cache_info().currsize, self.terms.cache_info().currsize)

    def left_out(self) -> dict[str, str]:
        """The paths that are not indexed, each with the reason."""
        unread = self.db.execute("SELECT path, left_out FROM stamps WHERE left_out IS NOT NULL")
        return dict(sorted([*unread, *self._not_files.items()]))

    def _left_out_holding(self, text: str) -> dict[str, str]:
        """A few of those that have this word or phrase. It tells nothing of a secret's value."""
        from outrider.index.left_out import holding

        return holding(self.root, self.left_out(), text)

    def code(self, path: str) -> str:
        """Its source, line for line, but without a component's markup and styles."""
        if (language := self.files[path].language) not in COMPONENTS:
            return self.source(path)
        from outrider.index.languages.components import component_code

        return component_code(self.source(path), language)

    def defining(self, name: str) -> list[str]:
        return self.text.having("defines", [name])

    def calling(self, name: str) -> list[str]:
        """The files that call this name or import it."""
        return self.text.having("calls", [name])

    def containing(self, word: str) -> list[str]:
        """The files that have all of this word's terms, so probably the word."""
        return self.text.having("body", terms(word))

    def similar_names(self, name: str) -> list[str]:
        return self.close_spellings("defines", name)

    def close_spellings(self, field: Field, word: str, cutoff: float = 0.75) -> list[str]:
        from difflib import get_close_matches

        known: dict[str, list[str]] = {}
        # A slip in the first letter is mostly a swap with the second.
        for initial in sorted({*word[:2].lower(), *word[:1].upper(), *word[:1]}):
            for term in self.text.vocabulary(field, initial):
                known.setdefault(term.lower(), []).append(term)
        close = get_close_matches(word.lower(), known, n=200, cutoff=cutoff)
        return [term for spelling in close for term in sorted(known[spelling]) if self.text.count(field, term)][:5]

    def _stored(self, column: str, path: str) -> bytes:
        query = f"SELECT key, {column} FROM files JOIN contents USING (key) WHERE path = ?"
        key, stored = self.db.execute(query, (path,)).fetchone()
        return bytes(stored or getattr(self._parsed(path, key), column))

    def _source(self, path: str) -> str:
        try:
            return read_again(self.root, path)
        except LeftOut:  # it changed since the scan
            return ""

    def _lines(self, path: str) -> list[str]:
        return self.source(path).replace("\r\n", "\n").removesuffix("\n").split("\n")
