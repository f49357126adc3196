"""The source that no rule of a cycle reads, so that "nothing found" never stands for "not looked at"."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePosixPath

from outrider.base.globs import matcher
from outrider.base.wording import counted, series
from outrider.index.disk_files import Files
from outrider.index.languages import language_of
from outrider.index.roles import role

# Markup, style sheets and schemas are source to the index, but hold no code that a rule could fault.
_NO_CODE = frozenset(
    {".css", ".scss", ".sass", ".less", ".htm", ".html", ".hbs", ".jinja", ".j2", ".ejs", ".erb", ".twig"}
    | {".sql", ".proto", ".gql", ".graphql", ".scm"}
)


def unexamined(
    files: Files, excluded: Sequence[str], examined: Collection[str], is_wanted: Callable[[str], bool] = bool
) -> dict[str, int]:
    """Source files by language, the commonest first. A language that the index lacks goes by its suffix."""
    if not examined:  # no researcher with rules for code was chosen
        return {}
    counts = Counter[str]()
    for path in filter(is_wanted, files.paths):
        language = language_of(path) or PurePosixPath(path).suffix.lower()
        if language in examined or language in _NO_CODE or role(path) not in ("source", "example"):
            continue
        if not any(matcher(glob)(path) for glob in excluded):
            counts[language] += 1
    return dict(counts.most_common())


def unexamined_notice(counts: dict[str, int], why: str = "no rule reads them") -> str:
    languages = [f"{language} ({counted(count, 'file')})" for language, count in counts.items()]
    return f"Not examined, since {why}: the sources in {series(languages, 6)}."
