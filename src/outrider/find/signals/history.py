"""What past commits say of a file."""

import math
from collections import Counter, defaultdict

from outrider.find.evidence import Evidence, Scores
from outrider.find.signals.table import among_wanted, roots, signal
from outrider.index.history import commit_facts, commits_touching
from outrider.index.text import saturation

_TYPICAL_COMMITS = 60  # of a file
_MOST_TERMS = 12
_LEADERS, _MOST_COMMITS = 3, 100


@signal
def title_in_past_commits(evidence: Evidence) -> Scores:
    """A file that changes often is in many similar commits by chance."""
    changes = evidence.index.text.commits_of
    sums = {path: evidence.title_history.get(path, 0) for path in evidence.candidates}
    return roots(evidence, {path: total / math.sqrt(5 + changes(path)) for path, total in sums.items() if total})


@signal
def title_in_own_commits(evidence: Evidence) -> Scores:
    """BM25, with the subjects of all the file's commits as one text."""
    text = evidence.index.text
    weights = {term: text.rarity("subject", term) * math.sqrt(weight) for term, weight in evidence.title.items()}
    heaviest = [term for term in sorted(weights, key=lambda term: -weights[term])[:_MOST_TERMS] if weights[term]]

    def measure(path: str) -> float:
        length = text.commits_of(path) / _TYPICAL_COMMITS
        return sum(weights[term] * saturation(text.commits_of(path, term), length) for term in heaviest if length)

    return among_wanted(evidence, measure)


@signal
def changes_with_matching_tests(evidence: Evidence) -> Scores:
    """Tests speak as users do, and the commits that touch one say which source it is about."""
    index, sums = evidence.index, defaultdict[str, float](float)
    for test, share in evidence.matching_tests.items():
        partners = Counter[str]()
        for paths in map(evidence.wanted_among, commits_touching(index.db, index.text, test)):
            partners.update(dict.fromkeys(paths, 1 / max(1, len(paths))))
        for path in filter(partners.__contains__, evidence.wanted):
            by_chance = math.sqrt((partners.total() + 1) * (index.text.commits_of(path) + 1))
            sums[path] += share**3 * partners[path] / by_chance
    return roots(evidence, sums)


@signal
def changes_with_leaders(evidence: Evidence) -> Scores:
    """A fix that touches the best match often touches its usual partners too."""
    index, sums = evidence.index, defaultdict[str, float](float)
    for leader, share in list(evidence.leaders.items())[:_LEADERS]:
        commits = index.text.having("touched", [leader])[:_MOST_COMMITS]
        for _, paths in (commit_facts(index.db, commit) for commit in commits):
            for path in set(paths) - {leader}:
                sums[path] += share / math.sqrt(max(1, len(paths) - 2)) / (len(commits) + 3)
    return {path: 2 * math.sqrt(sums[path]) for path in evidence.wanted if path in sums}
