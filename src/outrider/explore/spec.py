"""`outrider plan`: a spec with checkbox criteria, made from a report with no model."""

import re
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple

from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.secrets import masked
from outrider.explore.earlier import follow_up_summary
from outrider.explore.markdown import items, prose, section
from outrider.explore.store import Store

_ALWAYS = ("Each change in behaviour has a test that fails before it and passes after.", "The existing tests pass.")


class Spec(NamedTuple):
    id: str
    path: str
    criteria: list[str]


class Outline(NamedTuple):
    id: str
    title: str
    body: str  # Markdown
    criteria: list[str]


def outline(repository: Repository, typed: str, most_findings: int | None = None) -> Outline:
    """`most_findings` is in characters."""
    store = Store(repository)
    place = store.find(typed)
    exploration, report = store.read(place), store.report(place)
    if report is None:
        raise UsageError(f"{exploration.id} has no report, since it is {exploration.status}: explore again first.")
    goal, report = masked(exploration.goal), masked(report)  # another program may have written them
    title = goal.strip().partition("\n")[0]
    criteria = [*items(section(report, "follow.?up suggestions")), *_ALWAYS]
    blocks = re.split(r"^(?=#)", section(report, "findings") or "", flags=re.MULTILINE)
    sound = "".join(block for block in blocks if not re.match(r"#+ (?:Unverified|Contradictions)", block))
    findings = "\n".join(line for line in sound.split("\n") if re.match(r"[-*] |  ", line)) or blocks[0].strip()
    sections = {
        "Goal": prose(goal),
        "Context": prose(follow_up_summary(report)),
        "What the code does today": findings[:most_findings],
        "Open questions": "\n".join(f"- {question}" for question in items(section(report, "unexplored"))),
        "Acceptance criteria": "\n".join(f"- [ ] {criterion}" for criterion in criteria),
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return Outline(exploration.id, title or exploration.id, f"From exploration {exploration.id}.\n{body}", criteria)


def write_spec(repository: Repository, typed: str, output: Path | None) -> Spec:
    found = outline(repository, typed)
    text = f"# {prose(found.title, 200)}\n\n{found.body}"
    slug = "-".join(re.findall(r"\w+", found.title.lower())[:6])[:50] or found.id.lower()
    try:
        path = _write_new(output, text) if output else _write_beside_others(repository, slug, text)
    except OSError as error:
        raise UsageError(f"{error.filename} can't be written ({error.strerror}): give another --output.") from None
    return Spec(found.id, str(path.absolute()), found.criteria)


def _write_beside_others(repository: Repository, slug: str, text: str) -> Path:
    folder = repository.inside(repository.root / "docs" / "specs")
    stem = f"{time.strftime('%Y-%m-%d')}-{slug}"
    names = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.md" for number in count(1))
    return _write_new(next(path for path in names if not path.exists()), text)


def _write_new(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", errors="replace") as file:
        file.write(text)
    return path
