"""What the query names outright."""

import math

from outrider.find.evidence import Evidence, Scores
from outrider.find.mentions import Named
from outrider.find.signals.table import against_best, signal


@signal
def defines_name_in_title(evidence: Evidence) -> Scores:
    found = evidence.mentions.symbols.items()
    return {path: max((name.certainty for name in named if name.in_title), default=0) for path, named in found}


@signal
def defines_the_one_name(evidence: Evidence) -> Scores:
    """The query is a name and nothing else."""
    return {} if " " in evidence.query.title else dict.fromkeys(evidence.mentions.symbols, 1.0)


@signal
def size_of_named(evidence: Evidence) -> Scores:
    """A short definition mostly passes the work on."""

    def worth(named: Named) -> float:
        lines = 2 + named.definition.end - named.definition.start
        return named.certainty * (1 if named.in_title else 0.5) * math.log(lines)

    return against_best(evidence, lambda path: max(map(worth, evidence.mentions.symbols.get(path, ())), default=0))


@signal
def example_leads_here(evidence: Evidence) -> Scores:
    return {path: min(1, math.log1p(count)) for path, count in evidence.mentions.imported.items()}


@signal
def module_named(evidence: Evidence) -> Scores:
    return evidence.mentions.modules


@signal
def path_named(evidence: Evidence) -> Scores:
    return {path: certainty for path, (certainty, _) in evidence.mentions.paths.items()}


@signal
def innermost_frame(evidence: Evidence) -> Scores:
    return {path: 1 / (1 + frames[0][0]) for path, frames in evidence.mentions.frames.items()}


@signal
def has_quoted_text(evidence: Evidence) -> Scores:
    return {path: max(quote.share for quote in quoted) for path, quoted in evidence.mentions.quotes.items()}


@signal
def gives_the_message(evidence: Evidence) -> Scores:
    return against_best(evidence, lambda path: found.share if (found := evidence.mentions.messages.get(path)) else 0)
