"""The tests that an issue frees by a line `Retires-Test: ID`, so that they may be changed or removed."""

import re
from collections.abc import Collection, Iterable, Iterator

from markdown_it import MarkdownIt

from outrider.base.text import printable, shorten
from outrider.workbench.comparing import bare_name, family, lies_in

_KEY = re.compile(r"retires-test", re.IGNORECASE | re.ASCII)
_LINE = re.compile(r" {0,3}retires-test[ \t]*:([^\0]*)", re.IGNORECASE | re.ASCII)
_NOT_THE_AUTHORS_WORD = ("fence", "code_block", "blockquote_open", "html_block")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def written_ids(body: str) -> list[str]:
    """A line counts neither in quoted text or code, which may be anyone's, nor in a comment, which no one sees."""
    if not _KEY.search(body):
        return []
    lines = re.split(r"\r\n|\r|\n", body.removeprefix("\ufeff"))
    for token in MarkdownIt("commonmark").disable("inline").parse("\n".join(lines)):
        if token.type in _NOT_THE_AUTHORS_WORD and token.map:
            first, last = token.map
            lines[first:last] = [""] * (last - first)
    shown = _COMMENT.sub("\0", "\n".join(lines)).split("\n")
    ids = (found[1].strip().strip("`").strip() for found in map(_LINE.match, shown) if found)
    return list(filter(None, ids))


def slips(body: str, tests: Collection[str]) -> Iterator[str]:
    """What looks like a try at retiring a test, and frees none."""
    written = written_ids(body)
    if len(_KEY.findall(body)) > len(written):
        yield "`Retires-Test: ID` counts only as a line of its own, outside lists, quotes and code."
    for name in Retired(written, tests).unclear:
        yield f"`{printable(shorten(name, 200))}` is not the id of exactly one test, so it retires none."


class Retired:
    def __init__(self, written: Iterable[str], tests: Collection[str]) -> None:
        """`tests` are the ids of all that exist; there are none if the runner gives no report."""
        self._tests = tests
        self.ids: set[str] = set()
        self.unclear: list[str] = []  # as written: they fit no test, or several
        for name in written:
            if meant := _meant(name, tests) if tests else [name]:
                self.ids.update(meant)
            else:
                self.unclear.append(name)

    def frees(self, path: str, name: str) -> bool:
        """Whether the test that is called so in that file is retired, and not just a namesake of it."""
        if not self._tests:
            return any(written in (name, f"{path}::{name}") for written in self.ids)
        retired = [test for test in self.ids if bare_name(test) == name]
        families = {family(test) for test in retired}
        if any(bare_name(test) == name and family(test) not in families for test in self._tests):
            return any(lies_in(test, path) for test in retired)
        return bool(retired)


def _meant(written: str, tests: Collection[str]) -> list[str]:
    """One test, or all cases of one. Its id may be cut short at the front, or be as pytest prints it."""
    if written in tests:
        return [written]
    if node := re.fullmatch(r"(?:\./)?([^:]+)\.py((?:::\w+)*)(::\w+(?:\[.*\])?)", written):
        written = node[1].replace("/", ".") + node[2].replace("::", ".") + node[3]
    meant = [test for test in tests if _ends_with(test, written) or _ends_with(family(test), written)]
    return meant if len({family(test) for test in meant}) == 1 else []


def _ends_with(test: str, ending: str) -> bool:
    if not test.endswith(ending):
        return False
    front = test.removesuffix(ending)
    is_within_the_place = "::" not in front and front.endswith((".", "/", " "))
    return not front or front.endswith(("::", " > ")) or is_within_the_place
