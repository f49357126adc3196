"""Links and code spans that name a file which is not there."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from outrider.index.claims.documents import (
    ILLUSTRATIVE,
    PLACEHOLDER,
    any_word,
    english_spans,
    is_about_checkout,
    is_current,
    is_illustration,
    sentence,
)
from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.misses import BROKEN_LINK, MISSING_PATH, Miss
from outrider.index.claims.project import Project
from outrider.index.imports.paths import folder_of, folders_above, name_of
from outrider.index.locations import Location

FILE_SUFFIX = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|sh|mdx?|rst|txt|toml|ya?ml|json|cfg|ini|sql|proto|html|css|ipynb|example|lock|env)$"
)
_PATH = re.compile(r"((?:[\w.@-]+/)+[\w.-]*)(?::\d+(?:-\d+)?|::?[\w:.]+)?")
_HOSTED = re.compile(r"https://github\.com/[^/]+/([^/]+)/(?:blob|tree)/(?:main|master|HEAD)/(.+)")
_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,9}$")
_MANY_LINKS = 7
_PAGES = (".md", ".mdx", ".rst")
_LOCATING = any_word(
    r"see|read|edit|open|check|look|refer|lives?|is|are|defined|declared|implemented|located|found|described|documented"
    r"|listed|kept|configured|contains?|holds?|has|defines|implements|handles|in|at|from|under"
)
MADE_LATER = any_word(
    r"creat\w+|generat\w+|writ(es?|ten|ing)|sav(e|es|ed|ing)|outputs?|produc\w+|emit\w*|add(ing)? an?|new|put|place"
    r"|copy|copies|rename|stored?|touch|mkdir|download\w*|built|builds|git-?ignored?|not (committed|tracked)|upstream"
)


def resolve(folder: str, path: str) -> str | None:
    """None if it leaves the repository."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return None if joined.partition("/")[0] in ("..", "") or "\0" in joined else "" if joined == "." else joined


def check_links(project: Project, document: Document) -> Iterator[Miss]:
    found = list(filter(None, (check_link(project, document, piece) for piece in document.links)))
    # A page that was copied or put together from others has all of their links.
    is_copy = len({miss.name for miss in found}) >= _MANY_LINKS
    return (miss._replace(needs_history=miss.needs_history or is_copy) for miss in found)


def check_spans(project: Project, document: Document) -> Iterator[Miss]:
    return filter(None, (_span(project, document, piece) for piece in english_spans(document)))


def check_link(project: Project, document: Document, link: Piece) -> Miss | None:
    target = unquote(re.split(r"[#?]", link.text)[0])
    if hosted := _HOSTED.fullmatch(target):
        path = resolve("", hosted[2]) if hosted[1].lower() in project.names else None
    elif not target or re.search(r"[:{}<>$*@|\\]|^//|^www\.|\.(com|org|io|dev)(/|$)|path/to", target):
        return None
    else:
        path = resolve("" if target.startswith("/") else folder_of(document.path), target.lstrip("/"))
    if re.match(r"(?i)example:|e\.g", link.context):
        return None
    if not path or project.exists(path) or (not hosted and _is_route(project, document, target, path)):
        return None
    instead = project.likely_meant(path)
    if instead and not hosted:
        instead = posixpath.relpath(f"/{instead}", f"/{folder_of(document.path)}")
    where, name = Location(document.path, link.line), hosted[2] if hosted else target
    title = f"links to `{name}`, which does not exist"
    detail = f"That is `{path}`." if path != name else ""
    # Any site generator, also one that is not known here, may serve a link that has no suffix.
    is_built = document.on_site and path.endswith((".txt", ".json", ".xml"))  # or make such a file
    is_doubtful = (
        bool(hosted) or is_built or not (_SUFFIX.search(path) or target.isupper() or "docs/" not in document.path)
    )
    return Miss(BROKEN_LINK, name, where, title, detail, instead, (path,), needs_history=is_doubtful)


def _is_route(project: Project, document: Document, target: str, path: str) -> bool:
    """Whether a site generator or the code host may serve it, though no file has that path."""
    page = path.removesuffix(".html")
    if any(project.exists(page + suffix) for suffix in _PAGES) or path.endswith(".html"):
        return True
    if document.path.startswith(".github/") and resolve("", target) in project.paths:
        return True  # the host also shows such a document at the root
    has_suffix = bool(_SUFFIX.search(path))
    if not (document.on_site or document.text.startswith("---\n")):
        is_host_page = re.search(r"\.\./(issues|pulls?|wiki|releases|actions|discussions|security)\b", target)
        is_path = has_suffix or ("/" in target and not target.startswith("/")) or target.isupper()
        return bool(is_host_page) or not is_path or (target.startswith("/") and not target.endswith(_PAGES))
    if not target.endswith(_PAGES):
        return not has_suffix or target.startswith("/") or bool(project.named(name_of(path)) or not _is_asset(path))
    bases = [*folders_above(document.path), *(f"{folder}/docs" for folder in folders_above(document.path))]
    return any(project.exists(found) for base in bases if (found := resolve(base, target.lstrip("/"))))


def _is_asset(path: str) -> bool:
    return bool(FILE_SUFFIX.search(path)) or path.endswith((".png", ".jpg", ".jpeg", ".gif", ".svg"))


def missing_places(project: Project, document: Document, path: str) -> tuple[str, ...]:
    """Where a path could be, seen from this document; nothing if it is there, or is the end of any other path."""
    places = tuple(dict.fromkeys(filter(None, (resolve(base, path) for base in folders_above(document.path)))))
    tail = re.sub(r"^(\.\.?/)+", "", path).rstrip("/")
    tails = {tail, re.sub(r"\.js$", ".ts", tail), *(tail + suffix for suffix in (".py", ".ts", ".js", ".rs", ".md"))}
    if tail.partition("/")[0].lower() in project.names and project.exists(tail.partition("/")[2]):
        return ()
    return () if any(map(project.exists, places)) or any(map(project.ending_with, tails)) else places


def _span(project: Project, document: Document, span: Piece) -> Miss | None:
    match = _PATH.fullmatch(span.text)
    if not match or PLACEHOLDER.search(path := match[1]) or not (FILE_SUFFIX.search(path) or path.endswith("/")):
        return None
    places = missing_places(project, document, path)
    if not places or "/" not in path.removeprefix("./").rstrip("/") or not is_current(span):
        return None
    prose = f"{sentence(span)} {span.lead if span.lead.endswith(':') else ''}"
    if MADE_LATER.search(prose) or not is_about_checkout(document, span):
        return None
    # A path that the program spells is one that it makes or looks for when it runs.
    if project.has_word((file for file in project.holding(path) if project.index.files[file].role == "source"), path):
        return None
    is_anchored = any(folder_of(place) in project.folders for place in places) and not path.startswith(".")
    is_anchored |= prose.startswith("See ") and path.partition("/")[0] in project.folders
    # A folder is often made when the program runs.
    is_sure = is_anchored and not path.endswith("/") and not is_made_in(document, path)
    is_sure = is_sure and (span.is_term or bool(_LOCATING.search(prose)))
    is_sure = is_sure and not (ILLUSTRATIVE.search(prose) or is_illustration(document, span))
    place = next((candidate for candidate in places if folder_of(candidate) in project.folders), places[-1])
    return Miss(
        MISSING_PATH,
        path,
        Location(document.path, span.line),
        f"refers to `{path}`, which does not exist",
        "",
        project.likely_meant(place),
        (place, *(other for other in places if other != place)),
        needs_history=not is_sure,
        prose=document.line(span.line),
    )


def is_made_in(document: Document, path: str) -> bool:
    """Whether the document tells the reader to make this file, or shows what to put in it."""
    name = name_of(path.rstrip("/"))
    if any(name in piece.context and len(piece.context.split()) <= 3 for piece in document.blocks):
        return True  # it is the caption of its content
    if any(name in span.text and " " not in span.text and MADE_LATER.search(sentence(span)) for span in document.spans):
        return True
    making = re.compile(
        rf"(?m)(^(#|//) *|(> ?|-[oO] |touch |mkdir |cp (\S+ )?|title=\"?))[\w./-]{{0,80}}{re.escape(name)}"
    )
    return any(
        making.search(piece.text) or making.search(piece.context)
        for piece in document.blocks
        if name in piece.text + piece.context
    )
