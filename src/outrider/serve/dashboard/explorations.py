"""Explorations: their list, and each with its report and the code behind it."""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from outrider.base import git
from outrider.base.errors import OutriderError
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.explore.citations import Checker
from outrider.explore.references import References
from outrider.explore.sources import SOURCES_FILE, Sources
from outrider.explore.store import Place, Store, id_of

# With no HTML, and with links and images left as they were typed.
_MARKDOWN = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
_LONGEST_REPORT = 1_000_000  # characters


def explorations(repository: Repository) -> list[dict[str, Any]]:
    """Newest first."""
    store = Store(repository)
    return [_heading(store, place) for place in {place.number: place for place in store.places()}.values()][::-1]


def _heading(store: Store, place: Place) -> dict[str, Any]:
    try:
        found = store.read(place, mend=False)
        facts = {"goal": shorten(found.goal, 200), "status": found.status, "created_at": found.created_at}
    except OutriderError:
        facts = {"goal": "", "status": "damaged"}
    return {"id": id_of(place.number), "is_archived": place.shelf == "archive", **facts}


def exploration(repository: Repository, name: str) -> dict[str, Any]:
    store = Store(repository)
    found = store.read(place := store.find(name), mend=False)
    report, sources = (store.report(place) or "")[:_LONGEST_REPORT], None
    with suppress(OSError, msgspec.DecodeError):
        sources = msgspec.json.decode(repository.inside(place.folder / SOURCES_FILE).read_bytes(), type=Sources)
    report = re.sub(r"\A# .*", "", report)  # the page has its own title
    tracked = _tracked(repository)
    shown = sources or Sources(cited=Checker(repository.root, tracked).cited_in(report))
    # Some of these may be gone by now.
    paths_then = [source.path for source in shown.files] + [cited.path for cited in shown.cited.values()]
    references = References(repository.root, [*tracked, *paths_then])
    return {
        "session": found,
        "report": _nodes(SyntaxTreeNode(_MARKDOWN.parse(report)), references, shown.cited),
        "sources": shown,
        "has_lines_of_today": not sources,
    }


def _tracked(repository: Repository) -> list[str]:
    """A report may have come with a clone, and must not pull an ignored file into an export."""
    with suppress(git.GitError):
        return list(map(decode, git.Command(repository.root, "ls-files", "-z").records()))
    return []


def _nodes(parent: SyntaxTreeNode, references: References, cited: Container[str]) -> list[Any]:
    """A node is a string, or a list of a tag and its children. The child of `cite` is one of `cited`."""
    found: list[Any] = []
    for node in parent.children:
        if node.type == "inline" or (node.type == "paragraph" and node.hidden):
            found += _nodes(node, references, cited)
        elif node.type in ("fence", "code_block"):
            found.append(["pre", node.content])
        elif node.type == "code_inline":
            found.append(["cite" if node.content in cited else "code", node.content])
        elif node.type == "text":
            found += _with_citations(node.content, references, cited)
        elif node.type == "softbreak":
            found.append(" ")
        else:
            found.append([node.tag, *_nodes(node, references, cited)])
    return found


def _with_citations(text: str, references: References, cited: Container[str]) -> Iterator[Any]:
    done = 0
    for reference in references.within(text):
        start, end = reference.span
        if reference.written in cited and start >= done:
            yield from (text[done:start], ["cite", reference.written])
            done = end
    yield text[done:]
