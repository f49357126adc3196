"""Unticked criteria of specs that the code shows no sign of."""

import re
from collections import Counter
from collections.abc import Iterator

from outrider.base.text import shorten
from outrider.index.claims.documents import PLACEHOLDER, any_word, is_retired
from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.misses import UNMET_CRITERION, Miss
from outrider.index.claims.paths import FILE_SUFFIX, missing_places
from outrider.index.claims.project import Project
from outrider.index.gaps import GapCheck
from outrider.index.imports.paths import name_of
from outrider.index.locations import Location
from outrider.index.words import parts, stem

_SPEC = any_word(r"specs?|specifications?|designs?|rfcs?|prds?|requirements")
_CRITERIA = any_word(r"(acceptance|success) criteria|acceptance|(functional )?requirements|specification|spec")
_ROUTINE = any_word(
    r"check-?lists?|contribut\w+|releas(e|es|ing)(?! \d)|pull[-_ ]requests?|issues?|how[-_ ]?to|runbooks?|onboarding"
    r"|reviews?|prerequisites|before (you|\w+ing)|deployment|setup|install\w*|non-goals|out of scope|future|later"
    r"|open questions|manual|qa|skills|prompts"
)
# What leaves no name in the code when it is done.
_NOT_CODE = any_word(
    r"^(remove|delete|drop|no|don't|do not|never|rename|replace|migrate|move|verify|confirm|check|ensure|test|decide"
    r"|discuss|ask|consider|investigate|run|update)|no longer|removed"
)
_PROCESS = any_word(
    r"tests?|tested|testing|coverage|docs?|document\w*|readme|changelog|review\w*|approv\w+|sign-?off|announce\w*"
    r"|deploy\w*|publish\w*|releas\w+|benchmarks?|performance|ci|team|stakeholders?|\d+ ?(%|ms)"
)
_PLAIN_WORDS = """the and for with that this from into when then than are has have can must should shall will may not
all any each every its their they them there was were been being does only also via per after before while without
within over under about more most new add support implement allow provide use user able make get set show return
work handle system feature correct properly exist given which who what where how one two first same other
command option function method automatically"""
_PLAIN = frozenset(map(stem, _PLAIN_WORDS.split()))


def check(project: Project, document: Document) -> Iterator[Miss]:
    if is_retired(document) or document.path.startswith(".github/") or not project.sources:
        return
    for box in document.boxes:
        if _is_criterion(document, box) and (evidence := _evidence(project, document, box)):
            detail, gap_check = evidence
            yield Miss(
                UNMET_CRITERION,
                box.text,
                Location(document.path, box.line),
                f'requires "{shorten(box.text, 100)}", and the code shows no sign of it',
                f"The box is unticked, and {detail}.",
                gap_check=gap_check,
                next_step="Build it, tick the box if it was built in other words, or strike it from the spec.",
                confidence=0.5 if "the words" in detail else None,  # mere words may have been built under other names
            )


def _is_criterion(document: Document, box: Piece) -> bool:
    if _NOT_CODE.search(box.text) or "~~" in box.text:
        return False
    is_spec = bool(_SPEC.search(document.path))
    title, own_heading = " ".join(box.headings[:1]), " ".join(box.headings[-1:])
    if _CRITERIA.search(own_heading) and not _ROUTINE.search(own_heading):
        return is_spec or not _ROUTINE.search(f"{document.path} {title}")
    is_routine = _ROUTINE.search(f"{name_of(document.path)} {own_heading}")
    return not is_routine and (is_spec or any(map(_CRITERIA.search, box.headings)))


def _evidence(project: Project, document: Document, box: Piece) -> tuple[str, GapCheck | None] | None:
    spans = re.findall(r"`([^`]+)`", box.text)
    files = [span for span in spans if re.fullmatch(r"[\w./-]+", span) and FILE_SUFFIX.search(span)]
    for path in files:
        is_source = path.endswith((".py", ".js", ".ts", ".tsx", ".go", ".rs", ".sh")) and not PLACEHOLDER.search(path)
        if is_source and (places := missing_places(project, document, path)) and not project.named(name_of(path)):
            return f"there is no `{path}`", GapCheck("no-file", haystack=places[-1])
    prose = re.sub(r"`[^`]*`", "", box.text)
    names = re.findall(r"--[a-z][a-zA-Z0-9_-]*[a-zA-Z0-9]", box.text) + re.findall(r"\b[a-z]+_\w+|\b\w+(?=\(\))", prose)
    for span in spans:
        if span not in files and (match := re.match(r"(?:\w+(?:\.|::))*([A-Za-z_]\w{2,})(?:\(|$)", span)):
            names.append(match[1])
    for name in names:
        if not PLACEHOLDER.search(name) and not _is_spelled(project, name):
            return f"no code has `{name}` in any spelling", _absent(project, name)
    return None if names or files or _PROCESS.search(box.text) else _prose_evidence(project, prose)


def _is_spelled(project: Project, name: str) -> bool:
    words = parts(name.removeprefix("--no-"))
    spelling = re.compile(rf"(?<![a-z]){'[_-]?'.join(words)}(?![a-z])", re.IGNORECASE)
    near = {*project.holding(" ".join(words)), *project.holding("".join(words))}
    is_renamed = len(words) > 2 and bool(project.index.close_spellings("defines", name, 0.88))
    return any(spelling.search(project.code(path)) for path in near) or project.spells(name) or is_renamed


def _prose_evidence(project: Project, text: str) -> tuple[str, GapCheck | None] | None:
    """Some of its words are nowhere in the code, and no file has even half of them."""
    words = {stem(word): word for word in re.findall(r"[a-z]{3,}", text.lower()) if stem(word) not in _PLAIN}
    holders = {word: set(project.holding(word)) for word in words.values()}
    unknown = [word for word, paths in holders.items() if not paths]
    together = max(Counter(path for paths in holders.values() for path in paths).values(), default=0)
    if len(words) < 2 or not unknown or 2 * together > len(words) or (together > 1 and len(unknown) < 2):
        return None
    listed = ", ".join(f'"{word}"' for word in unknown[:4])
    return f"no code has the words {listed}, nor any file most of its others", _absent(project, unknown[0])


def _absent(project: Project, needle: str) -> GapCheck | None:
    suffixes = Counter(path.rpartition(".")[2] for path in project.sources if project.family(path) and "." in path)
    for suffix, _ in suffixes.most_common(1):
        # The check is literal, so a comment or a longer word would fail it.
        if not any(needle in project.index.source(path) for path in project.index.files if path.endswith(f".{suffix}")):
            return GapCheck("absent", needle, f"**/*.{suffix}")
    return None
