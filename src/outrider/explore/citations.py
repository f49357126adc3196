"""Checking citations against the files. One holds if the file exists, the lines exist and the quote is there."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import fields, replace

from outrider.base.secrets import masked
from outrider.base.text import as_utf8, decode
from outrider.explore.markdown import plain
from outrider.explore.notes import Answer, Checked, Finding, Notes
from outrider.explore.quotes import WIDEST, Text, identifies, places_of
from outrider.explore.references import Reference, References
from outrider.explore.sources import Cited
from outrider.index.files import LeftOut, is_secret, read_source

_LARGEST_FILE = 20 * 1024 * 1024
_CONTEXT, _WIDEST_LINE = 3, 300  # of cited lines that are shown
_MARK = " (unverified)"


class _Unverified(Exception):
    """The message is the reason."""


class Checker:
    """Reads each file once, so all citations of one exploration meet the same text."""

    def __init__(self, root: Path, known_paths: Sequence[str] = ()) -> None:
        self._root = root.resolve()
        self._known, self._references = frozenset(known_paths), References(self._root, known_paths)
        self._texts = cache(self._read)
        self._seen: list[Checked] = []

    def notes(self, answer: Answer, folders: Sequence[Path] = ()) -> Notes:
        """`folders` are where the agent saw the repository."""
        findings = [self.check(finding, folders) for finding in dict.fromkeys(answer.findings) if finding.claim.strip()]
        self._seen += findings
        true = {check.finding.claim.rstrip(". ") for check in self._seen if not check.problem}
        false = {check.finding.claim.rstrip(". ") for check in self._seen if check.problem} - true

        def marked(text: str) -> str:
            """An unverified claim must not come back as plain prose."""
            for claim in sorted(claim for claim in false if " " in claim and claim in text):
                text = text.replace(claim + _MARK, claim).replace(claim, claim + _MARK)
            return self._marked(text, folders, doubting=True)

        prose: dict[str, object] = {}
        for name in {field.name for field in fields(answer)} - {"findings"}:
            value = getattr(answer, name)
            is_list = isinstance(value, tuple)
            prose[name] = tuple(map(marked, value)) if is_list else marked(value)
        return Notes(replace(answer, **prose), findings)

    def check(self, finding: Finding, folders: Sequence[Path] = ()) -> Checked:
        finding = replace(finding, claim=self._marked(finding.claim, folders))
        if not finding.path.strip():
            return Checked(replace(finding, path="", quote=""), "it cites no file" if finding.kind == "fact" else "")
        try:
            path = self._path(re.sub(r"(?::\d+(?:-\d+)?|#L\d+)$", "", finding.path.strip(" \t\n`")), folders)
            if finding.kind == "inference" and not finding.quote.strip():  # its place is no evidence, but may be false
                self._require_lines(path, finding.start, finding.end)
                return Checked(replace(finding, path=""))
            return self._located(replace(finding, path=path))
        except _Unverified as reason:
            return Checked(finding, str(reason))

    def cited_in(self, report: str) -> dict[str, Cited]:
        """The lines of each `path:line` that names one known file, with some around them."""
        found = {}
        for _, written, named, start, last in self._references.within(plain(report)):
            end = min(max(start, last), start + WIDEST)
            with suppress(_Unverified):
                path = self._path(named, ())
                if path in self._known and 1 <= start <= len(lines := self._texts(path)[0].lines):
                    top = max(1, start - _CONTEXT)
                    shown = (line.rstrip()[:_WIDEST_LINE] for line in lines[top - 1 : end + _CONTEXT])
                    found[written] = Cited(path, start, end, top, tuple(shown))
        return found

    def _located(self, finding: Finding) -> Checked:
        start, end = finding.start, max(finding.start, finding.end)
        for text in self._texts(finding.path):
            if not (places := places_of(text, finding.quote, end - start + 3)):
                continue
            first, last = min(places, key=lambda place: (max(0, start - place[0], place[1] - end), place))
            if not identifies(finding.quote, len(places)):
                raise _Unverified("its quote is too short to identify anything")
            holds = 1 <= start <= first and last <= end <= len(text.lines)
            start, end = (start, end) if holds and end - start < WIDEST else (first, last)
            quote = masked("\n".join(text.lines[first - 1 : last]))
            # On one long line, as in a minified file, only the quote says where.
            quote = quote if len(quote) < len(finding.quote) + 200 else masked(finding.quote)
            located = replace(finding, start=start, end=end, quote=quote)
            return Checked(located, was_corrected=not holds, quoted=(first, last))
        raise _Unverified("its quote is not in the file" if finding.quote.strip() else "it has no quote")

    def _path(self, written: str, folders: Sequence[Path]) -> str:
        """The file's own path from the root."""
        for folder in folders:
            written = written.removeprefix(f"{folder}/")
        try:
            place = Path(os.path.realpath(self._root / written))
            if not place.is_relative_to(self._root):
                raise _Unverified("it is outside the repository")
            path = place.relative_to(self._root).as_posix()
            # Prompts and reports there quote earlier claims, which would then prove themselves.
            if not {".git", ".outrider", ".gran-maestro"}.isdisjoint(path.lower().split("/")):
                raise _Unverified("it is not one of the repository's own files")
            if place.is_file():
                return path
        except (OSError, ValueError):
            pass
        raise _Unverified("there is no such file")

    def _read(self, path: str) -> list[Text]:
        """The file's text, and for a notebook also its code as the index shows it.

        Each comes masked first, as a prompt shows it, and then as an agent with tools reads it.
        """
        try:
            with (self._root / path).open("rb") as file:
                stored = file.read(_LARGEST_FILE + 1)
        except OSError:
            raise _Unverified("the file can't be read") from None
        data = as_utf8(stored)
        if is_secret(path, data):
            raise _Unverified("the file may hold secrets, so it is not quoted")
        if len(stored) > _LARGEST_FILE or b"\0" in data:
            raise _Unverified("the file is binary, or over 20 MB")
        texts = [decode(data)]
        with suppress(LeftOut):
            if path.lower().endswith(".ipynb"):
                texts.append(read_source(self._root, path).decode())
        return [Text.of(text) for text in dict.fromkeys([*map(masked, texts), *texts])]

    def _require_lines(self, path: str, start: int, end: int) -> None:
        if max(start, end) > len(self._texts(path)[0].lines):
            raise _Unverified("the file has no such lines")

    def _is_in_doubt(self, path: str, line: int) -> bool:
        """Whether that line was cited, and never truly."""
        there = [
            check
            for check in self._seen
            if check.finding.path == path and check.finding.start <= line <= check.finding.end
        ]
        return bool(there) and all(check.problem for check in there)

    def _marked(self, prose: str, folders: Sequence[Path], doubting: bool = False) -> str:
        """A `path:line` in prose has no quote, so only that it exists can be checked."""
        for folder in folders:
            prose = prose.replace(f"{folder}/", "")
        for reference in reversed(list(self._references.within(prose))):
            end = reference.span[1] + prose.startswith("`", reference.span[1])
            if not self._holds(reference, doubting) and not prose.startswith(_MARK, end):
                prose = prose[:end] + _MARK + prose[end:]
        return prose

    def _holds(self, reference: Reference, doubting: bool) -> bool:
        try:
            self._require_lines(path := self._path(reference.path, ()), reference.first, reference.last)
        except _Unverified:
            return False
        return reference.first > 0 and not (doubting and self._is_in_doubt(path, reference.first))
