"""Links to a heading that a Markdown page does not have."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from outrider.index.claims.markup import Document
from outrider.index.claims.misses import BROKEN_LINK, Miss
from outrider.index.claims.paths import resolve
from outrider.index.claims.project import Project
from outrider.index.imports.paths import folder_of
from outrider.index.locations import Location

_HEADING = re.compile(r"^[ \t>*-]*#{1,6}[ \t]+(.+)|^(.+)\n {0,3}(?:=+|-+)[ \t]*$|<h\d[^>]*>(.+?)</h\d>", re.MULTILINE)
_NAMED = re.compile(r"""\b(?:id|name)=["']?([^\s"'>]+)|\{:? ?#([^\s}]+)|^\((\S+)\)=""", re.MULTILINE)
_MARKUP = re.compile(r"\]\([^()]*\)|\]\[[^\]]*\]|</?\w[^<>]*>|&\w+;")
_INCLUDES = re.compile(r"^::: ?\w+\.|\{%|--8<--|\{\{ ?#include|^```\{|^import .* from ", re.MULTILINE)
_OF_THE_HOST = re.compile(r"L\d+(-L\d+)?|top|readme|")


def check_anchors(project: Project, document: Document) -> Iterator[Miss]:
    for link in document.links:
        target, _, anchor = unquote(link.text).partition("#")
        path = resolve(folder_of(document.path), target) if target else document.path
        if not path or not path.endswith((".md", ".mdx", ".markdown")) or _OF_THE_HOST.fullmatch(anchor):
            continue
        page = project.read(path).replace("\r\n", "\n")
        if page and not _has(page, anchor.removeprefix("user-content-")):
            title = f"links to `#{anchor}`, which is no heading of {path}"
            # A site may take headings from other files, or resolve a label that another page has.
            is_doubtful = bool(_INCLUDES.search(page)) or (document.on_site and bool(project.named("conf.py")))
            where = Location(document.path, link.line)
            yield Miss(BROKEN_LINK, f"{target}#{anchor}", where, title, "", needs_history=is_doubtful)


def _has(page: str, anchor: str) -> bool:
    titles = ["".join(groups) for groups in (*_HEADING.findall(page), *_NAMED.findall(page))]
    known = {_letters(spelling) for title in titles for spelling in (title, _MARKUP.sub("", title))}
    return not known.isdisjoint({_letters(anchor), _letters(re.sub(r"[-_]\d+$", "", anchor))})


def _letters(title: str) -> str:
    """Each site generator has its own way with spaces and punctuation."""
    return re.sub(r"[\W_]", "", title.lower())
