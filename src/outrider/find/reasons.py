"""Why a file is on the list, in under 80 characters."""

from collections.abc import Sequence

from outrider.base.text import shorten
from outrider.find.evidence import Evidence
from outrider.find.focus import Part
from outrider.find.wording import fitting, label, series, summary
from outrider.index.facts import Definition
from outrider.index.graph import Edge
from outrider.index.words import parts as word_parts
from outrider.index.words import stem, terms


def match_reason(evidence: Evidence, path: str, parts: Sequence[Part]) -> str:
    if not parts:
        return "Its path matches the query"
    best, mentions = parts[0], evidence.mentions
    definition = best.definition
    where = f" in {label(definition)}" if definition else ""
    for depth, frame in mentions.frames.get(path, ()):
        if definition and frame.function == definition.name:
            return fitting(f"The traceback {'passes through' if depth else 'ends in'} {label(definition)}")
    for quoted in mentions.quotes.get(path, ()):
        if best.line == quoted.line and quoted.share >= 0.5:
            return fitting(f'Has the text "{quoted.text}"{where}', f'Has "{shorten(quoted.text, 36)}"{where}')
    if not definition:
        return fitting(f"Line {best.line}: {line_text(evidence, path, best.line)}")

    name, short = label(definition), label(definition, qualified=False)
    if definition.value:
        return fitting(f"Sets {name} = {definition.value}")
    words = _query_words_in(evidence, path, best, definition)
    is_named_for_it = not evidence.whole.keys().isdisjoint(terms(definition.name))
    if definition.doc and (is_named_for_it or not words or not evidence.title.keys().isdisjoint(terms(definition.doc))):
        return fitting(f"Defines {name}: {summary(definition)}", f"Defines {short}: {summary(definition)}")
    others = [
        label(each.definition, False)
        for each in parts[1:]
        if each.definition not in (None, definition) and each.definition
    ]
    if words and not (is_named_for_it and others):
        said = [f'"{word}"' for word in words]
        return fitting(
            *(f"Defines {each}, which mentions {series(said[:n])}" for each in (name, short) for n in (3, 2, 1))
        )
    if definition.bases and not others:
        return fitting(f"Defines {name}, which builds on {series(definition.bases)}")
    return fitting(*(f"Defines {series([name, *others], most)}" for most in (3, 2, 1)))


def caller_reason(edges: Sequence[Edge]) -> str:
    first = edges[0]
    verb = "Uses" if first.arguments is None else "Calls"
    sources = [each.source for each in edges if each.source and each.target == first.target]
    return fitting(
        *(
            f"{verb} {label(first.target.definition, qualified)} "
            + (
                f"from {series((label(each, qualified) for each in sources), most)}"
                if sources
                else f"at line {first.line}"
            )
            for qualified, most in ((True, 2), (True, 1), (False, 1))
        )
    )


def callee_reason(edges: Sequence[Edge]) -> str:
    first = edges[0]
    same_user = [each for each in edges if (each.path, each.source) == (first.path, first.source)]
    verb = "used" if any(each.arguments is None for each in same_user) else "called"
    return fitting(
        *(
            f"Defines {series((label(each.target.definition, qualified) for each in same_user), most)}, {verb} by "
            + (label(first.source, qualified) if first.source else first.path.rpartition("/")[2])
            for qualified, most in ((True, 2), (False, 2), (False, 1))
        )
    )


def line_text(evidence: Evidence, path: str, line: int) -> str:
    return shorten("".join(evidence.index.lines(path)[line - 1 : line])[:2000], 160)


def _query_words_in(evidence: Evidence, path: str, part: Part, definition: Definition) -> list[str]:
    """The title's words that the part has beyond its own name, as the part spells them, the rarest first."""
    in_name = set(terms(definition.qualified_name))
    spelled: dict[str, str] = {}
    for word in dict.fromkeys(word_parts("\n".join(evidence.index.lines(path)[part.start - 1 : part.end]))):
        if (term := stem(word)) in evidence.title and term not in in_name:
            spelled.setdefault(term, word)
    return [spelled[term] for term in sorted(spelled, key=lambda term: -evidence.title[term])]
