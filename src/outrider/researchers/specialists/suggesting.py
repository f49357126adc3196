"""From a repository's domains to its specialists: one agent's choice, or the lexicon's own roster."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel, Question
from outrider.agents.records import AgentError
from outrider.base.config.settings import MOST_SPECIALISTS, DiscoverSettings
from outrider.base.errors import UsageError
from outrider.base.named_files import write_named
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.discover.lineup import LONGEST_PERSONA, SLUG, Lineup, Specialist
from outrider.index.disk_files import Files
from outrider.researchers.specialists import lexicon
from outrider.researchers.specialists.records import SPECIALISTS_FILE, Domain, Suggestions
from outrider.researchers.specialists.scan import Scanned, scan

_CITED = re.compile(r"(.+?):(\d+)")


class _Answer(Struct):
    suggested_specialists: tuple[Specialist, ...]


def lined_up(lineup: Lineup, settings: DiscoverSettings, repository: Repository, panel: Panel) -> list[Specialist]:
    mode, count = lineup.mode_under(settings), lineup.count_under(settings)
    if mode == "explicit":
        return list({specialist.slug: specialist for specialist in map(completed, lineup.given)}.values())[
            : lineup.count
        ]
    return [] if mode == "off" or not count else list(suggestions(repository, panel).suggested_specialists[:count])


def completed(given: Specialist) -> Specialist:
    """What is missing comes from the lexicon, which also knows other names for its own."""
    known = lexicon.known_as(given.slug) or Specialist(given.slug, f"An expert in {given.slug.replace('-', ' ')}")
    return replace(given, slug=known.slug, persona=given.persona or known.persona, lens=given.lens or known.lens)


def suggestions(repository: Repository, panel: Panel, refresh: bool = False) -> Suggestions:
    """The lexicon's roster is kept only until there is an agent to ask."""
    path = repository.named(SPECIALISTS_FILE)
    saved = None if refresh else _saved(path, panel.warn)
    if saved and (saved.chosen_by == "agent" or not saved.domains or not panel.agents):
        return saved
    files = Files(repository.root)
    scanned = scan(files, repository.primary.name)
    domains = tuple(found.domain for found in scanned)
    found = Suggestions(domains, tuple(_roster(domains)), "lexicon")
    if domains and panel.agents:
        try:
            found = Suggestions(domains, _asked(found, scanned, files, panel) or found.suggested_specialists)
        except AgentError as error:
            panel.warn(f"The specialists are the lexicon's own, since no agent chose them ({error}).")
            found = replace(found, chosen_by="agent" if error.kind == "bad_answer" else "lexicon")
    write_named(repository, SPECIALISTS_FILE, found)
    return found


def read_suggestions(path: Path) -> Suggestions | None:
    try:
        found = msgspec.json.decode(decode(path.read_bytes()), type=Suggestions)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, OSError) as error:
        raise UsageError(
            f"{path} can't be read ({error}): correct it, or run `outrider specialists --refresh`."
        ) from None
    return replace(found, suggested_specialists=tuple(_usable(found.suggested_specialists)))


def _saved(path: Path, warn: Callable[[str], None]) -> Suggestions | None:
    """A file that someone has edited and broken is not written over."""
    try:
        return read_suggestions(path)
    except UsageError as error:
        warn(f"{error} No specialist takes part.")
        return Suggestions()


def _roster(domains: Sequence[Domain]) -> list[Specialist]:
    """A domain's second specialist counts half its score, and its third a third."""
    seats = [
        (
            domain.score / place,
            replace(specialist, why=f"the repository is about {domain.name.replace('-', ' ')}"),
            domain,
        )
        for domain in domains
        for place, specialist in enumerate(lexicon.roster_of(domain.name), 1)
    ]
    seats.sort(key=lambda seat: -seat[0])
    return [replace(specialist, evidence=domain.evidence[0]) for _, specialist, domain in seats[:MOST_SPECIALISTS]]


def _asked(own: Suggestions, scanned: Sequence[Scanned], files: Files, panel: Panel) -> tuple[Specialist, ...]:
    """One is kept only if it rests on a line that the scan found."""
    cited = {f"{hit.path}:{hit.line}": hit.citation for domain in scanned for hit in domain.hits}
    roster = [f"{specialist.slug}: {specialist.persona}; {specialist.lens}" for specialist in own.suggested_specialists]
    question = Question("specialists", "A", "none", {"roster": roster}, "\n".join(_findings(scanned, files)))
    answer, _ = panel.ask(question, _Answer)
    grounded = (
        replace(specialist, evidence=cited[found[0]])
        for specialist in answer.suggested_specialists
        if (found := _CITED.match(specialist.evidence.strip("` "))) and found[0] in cited
    )
    return tuple(_usable(list(grounded)))


def _findings(domains: Sequence[Scanned], files: Files) -> Iterator[str]:
    for domain in domains:
        yield f"{domain.name} (score {domain.score:g})"
        for hit in domain.hits:
            line = files.excerpt(hit.path, hit.line, hit.line) if hit.is_in_the_text else []
            yield "    ".join([f"  {hit.citation}", *line])


def _usable(given: Sequence[Specialist]) -> list[Specialist]:
    found: dict[str, Specialist] = {}
    for specialist in given:
        if SLUG.fullmatch(slug := specialist.slug.strip().lower().replace("_", "-")):
            words = (
                shorten(text, LONGEST_PERSONA)
                for text in (specialist.persona, specialist.lens, specialist.why, specialist.evidence)
            )
            whole = completed(Specialist(slug, *words))
            found.setdefault(whole.slug, whole)
    return list(found.values())[:MOST_SPECIALISTS]
