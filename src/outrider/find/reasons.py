"""Why a file is on the list, in under 80 characters."""

import math
import re
from collections.abc import Sequence

from outrider.base.text import shorten
from outrider.base.wording import series
from outrider.find.evidence import Evidence
from outrider.find.parts import Part, line_at
from outrider.find.records import CalledBy
from outrider.find.relevance import GENERIC_TERMS
from outrider.find.wording import LONGEST_REASON, described, fitting, label
from outrider.index.facts import CALLABLE_KINDS, Definition
from outrider.index.graph import Edge
from outrider.index.graph.records import is_type
from outrider.index.words import terms


def match_reason(evidence: Evidence, path: str, parts: Sequence[Part]) -> str:
    if not parts:
        return "Its path matches the query"
    best, mentions = parts[0], evidence.mentions
    definition = best.definition
    where = f" in {label(definition)}" if definition else ""
    for depth, frame in mentions.frames.get(path, ()):
        if definition and frame.function == definition.name:
            return fitting(f"The traceback {'passes through' if depth else 'ends in'} {label(definition)}")
    for quoted in filter(None, [mentions.messages.get(path), *mentions.quotes.get(path, ())]):
        if best.line == quoted.line and (quoted.share >= 0.5 or path in mentions.messages):
            return fitting(f'Has the text "{quoted.text}"{where}', f'Has "{shorten(quoted.text, 36)}"{where}')
    if not definition:
        return fitting(f"Line {best.line}: {line_text(evidence, path, best.line)}")

    name, short = label(definition), label(definition, qualified=False)
    if definition.value:
        return fitting(f"Sets {name} = {definition.value}")
    uses = _uses_of_topic(evidence, path, best, definition)
    is_named_for_it = not evidence.whole.keys().isdisjoint(terms(definition.name))
    if definition.doc and (is_named_for_it or not uses or not evidence.title.keys().isdisjoint(terms(definition.doc))):
        return fitting(*(f"Defines {described(definition, spelling)}" for spelling in (name, short)))
    others = {label(part.definition, False): 0 for part in parts[1:] if part.definition}
    others.pop(short, None)
    if is_named_for_it and others:
        return fitting(*(f"Defines {series([name, *others], most)}" for most in (3, 2, 1)))
    if definition.bases and not uses:
        return fitting(f"Defines {name}, which builds on {series(definition.bases)}")
    members = [member for member in evidence.index.outline(path).definitions if member.owner == definition.name]
    methods = [
        label(member, False) for member in members if member.kind == "method" and not member.name.startswith("_")
    ]
    if uses:
        verb, things = "has", uses
    elif methods and is_type(definition):
        verb, things = "has", methods
    else:
        verb, things = "calls", _own_calls(evidence, path, best)
    if not things:
        return fitting(f"Defines {name}")
    wordings = [
        f"Defines {spelling}, which {verb} {series(things[:most])}" for spelling in (name, short) for most in (2, 1)
    ]
    return fitting(*wordings, f"Defines {name}")


def definitions_reason(parts: Sequence[Part]) -> str:
    names = [label(part.definition) for part in parts if part.definition]
    return fitting(*(f"Defines {series(names, most)}" for most in (3, 2, 1))) if names else "Its path matches the query"


def verb_of_use(edge: Edge) -> str:
    if edge.arguments is None:
        return "Uses"
    return "Creates" if is_type(edge.target.definition) else "Calls"


def caller_reason(edges: Sequence[Edge]) -> str:
    return fitting(" ".join(_use_and_user(edges)))


def use_reason(edges: Sequence[Edge]) -> str:
    """The same without the user, for a file that is out of scope."""
    use, _ = _use_and_user(edges)
    return fitting(use)


def _use_and_user(edges: Sequence[Edge]) -> tuple[str, str]:
    """Such as "Calls charge()" and "from buy()": the fullest wording that fits a reason, or else the shortest."""
    first = edges[0]
    verb = verb_of_use(first)
    sources = [edge.source for edge in edges if edge.source and edge.target == first.target]
    for qualified, most in ((True, 2), (True, 1), (False, 1)):
        use = f"{verb} {label(first.target.definition, qualified)}"
        users = series((label(definition, qualified) for definition in sources), most)
        where = f"{'from' if verb == 'Calls' else 'in'} {users}" if sources else f"at line {first.line}"
        if len(f"{use} {where}") <= LONGEST_REASON:
            break
    return use, where


def callee_reason(edges: Sequence[Edge]) -> str:
    verb = "called" if callee_relation(edges) else "used"

    def wording(qualified: bool, most: int) -> str:
        targets = series((label(edge.target.definition, qualified) for edge in _of_first_user(edges)), most)
        return f"Defines {targets}, {verb} by {_user(edges[0], qualified)}"

    return fitting(wording(True, 2), wording(False, 2), wording(False, 1))


def callee_relation(edges: Sequence[Edge]) -> CalledBy | None:
    """None unless the first user calls all that it uses of the file."""
    own = _of_first_user(edges)
    if all(edge.arguments is not None and edge.target.definition.kind in CALLABLE_KINDS for edge in own):
        return CalledBy(_user(edges[0], qualified=True))
    return None


def _of_first_user(edges: Sequence[Edge]) -> list[Edge]:
    first = edges[0]
    return [edge for edge in edges if edge.path == first.path and edge.source == first.source]


def _user(edge: Edge, qualified: bool) -> str:
    return label(edge.source, qualified) if edge.source else edge.path.rpartition("/")[2]


def line_text(evidence: Evidence, path: str, line: int) -> str:
    return shorten(line_at(evidence.index.lines(path), line)[:2000], 160)


def _uses_of_topic(evidence: Evidence, path: str, part: Part, definition: Definition) -> list[str]:
    """The part's words and names that have terms of the title beyond its own name's, each adding a term."""
    wanted = evidence.title.keys() - set(terms(definition.qualified_name)) - GENERIC_TERMS
    text = "\n".join(evidence.index.lines(path)[part.start - 1 : part.end])
    found = {word: wanted.intersection(terms(word)) for word in re.findall(r"\w{2,40}", text)}
    uses: list[str] = []
    # Of two that have the same terms, a name says more than a plain word.
    order = {word: (-math.fsum(evidence.title[t] for t in own), len(terms(word)) == 1) for word, own in found.items()}
    for word in sorted(order, key=order.__getitem__):
        if found[word] & wanted:
            uses.append(f"`{word}`")
            wanted -= found[word]
    return uses


def _own_calls(evidence: Evidence, path: str, part: Part) -> list[str]:
    """The repository's functions that the part calls, those with the title's terms first."""
    targets = [edge.target for edge in evidence.graph.callees(path, part.start, part.end)]
    is_common = evidence.graph.is_widely_imported  # everything calls those
    called = [symbol.definition for symbol in targets if symbol.path == path or not is_common(symbol.path)]
    own_name = part.definition.name if part.definition else None
    called = [definition for definition in called if definition.kind in CALLABLE_KINDS and definition.name != own_name]
    called.sort(key=lambda definition: evidence.title.keys().isdisjoint(terms(definition.name)))
    return list(dict.fromkeys(label(definition, qualified=False) for definition in called))
