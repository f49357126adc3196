"""Functions whose names say that one undoes the other."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from outrider.index.imports.paths import folder_of
from outrider.index.words import parts
from outrider.researchers.hunt.leads.functions import Function
from outrider.researchers.hunt.leads.project import Hint, Project, saturating

_CONVERSIONS = """
encode/decode encrypt/decrypt serialize/deserialize serialise/deserialise marshal/unmarshal pack/unpack escape/unescape
quote/unquote compress/decompress wrap/unwrap flatten/unflatten stack/unstack save/load dump/load dumps/loads store/load
export/import write/read format/parse stringify/parse serialize/parse unparse/parse render/parse to/from into/from
split/join
"""
_SWITCHES = "set/get add/remove insert/delete push/pop enable/disable register/unregister create/drop"
_OPPOSITES = [
    (word, opposite, strength)
    for pairs, strength in ((_CONVERSIONS, 1.0), (_SWITCHES, 0.3))
    for pair in pairs.split()
    for word, opposite in permutations(pair.split("/"))
]


def inverse_pair(project: Project) -> Iterator[Hint]:
    by_words = defaultdict(list)
    for function in project.functions:
        by_words[folder_of(function.path), tuple(parts(function.name))].append(function)
    for (folder, words), functions in by_words.items():
        for word, opposite, strength in _OPPOSITES:
            if word not in words:
                continue
            candidates = by_words.get((folder, tuple(opposite if part == word else part for part in words)), [])
            for function in functions:
                if inverse := _nearest(function, candidates, is_plain=len(words) == 1):
                    reason = f"By its name, {inverse.label} is its inverse: check that odd values survive a round trip."
                    substance = saturating(len(function.bare), 5)
                    yield Hint(function, strength * substance, reason, "properties", (inverse.place,))


def _nearest(function: Function, candidates: list[Function], is_plain: bool) -> Function | None:
    """One beside it, or the only one in its folder. A name of one word, such as `read`, is too common for that."""
    in_file = [other for other in candidates if other.path == function.path]
    if beside := [other for other in in_file if other.definition.owner == function.definition.owner]:
        return beside[0]
    return candidates[0] if len(candidates) == 1 and (in_file or not is_plain) else None
