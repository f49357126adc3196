"""The ways in which a definition takes effect though nothing names it."""

import builtins
import collections.abc
import re
from collections.abc import Iterator

from outrider.index.facts import VALUE_KINDS, Definition
from outrider.index.lookups import LOOKUP_WORDS, may_look_up
from outrider.index.syntax import FUNCTIONS, descendants, enclosing, field, quoted, text
from outrider.proof.removing.losses import Gone
from outrider.proof.removing.references import Remains, module_of

_HOOK = re.compile(r"_\w+_|main|constructor|initialize|finalize|to(String|JSON)|valueOf|then|equals|hashCode")
_GO_HOOK = re.compile(
    r"init|(Go)?String|Error|Format|Unwrap|Is|As|(Unm|M)arshal\w+|Read|Write|Close|Scan|Value|ServeHTTP|Len|Less|Swap"
)
_PLAIN_MARK = re.compile(
    r"@(\w+\.)?(staticmethod|classmethod|property|cached_property|lru_cache|cache|dataclass|(async)?contextmanager"
    r"|overload|final|total_ordering|setter|[dD]eprecated|SuppressWarnings|Nullable)\b"
    r"|#\[(inline|must_use|cold|doc|track_caller|allow|expect|derive|cfg|deprecated|repr|non_exhaustive|serde)\b"
)
_PLAIN_BASE = re.compile(
    r"object|ABC|Generic|Protocol|\w*(Exception|Error|Warning)|NamedTuple|TypedDict|\w*Enum|BaseModel"
)
_READS_FIELDS = re.compile(r"(Enum|NamedTuple|TypedDict|BaseModel|Protocol)$")
_SEES_ITS_OWN_NAMES = re.compile(r"\b(globals|locals|vars)\(\)|sys\.modules")
_REGISTERS = re.compile(r"__init_subclass__|__subclasses__|metaclass=(?!(abc\.)?ABCMeta)")
_CALLS = ("call", "call_expression", "new_expression", "method_invocation", "await", "await_expression")
# Bases whose methods are known, and that register no subclass.
_PYTHONS_OWN = {
    name: found
    for module in (builtins, collections, collections.abc)
    for name, found in vars(module).items()
    if isinstance(found, type)
}
# Calls that only make a value.
_PLAIN_CALL = re.compile(
    r"(re|regexp|typing|t|collections|errors|fmt|math|Math|operator|functools|reflect|os\.path)\.\w+|[\"'].*\.\w+"
    r"|(\w+\.)?(getLogger|TypeVar|NewType|namedtuple|partial|Path|Decimal|timedelta|Lock|freeze)|\w+::(new|from)"
    r"|(frozen)?set|dict|list|tuple|object|range|len|str|int|float|sorted|make|(Weak)?(Map|Set)|RegExp|Symbol"
)


def unnamed_uses(gone: Gone, remains: Remains) -> Iterator[str]:
    """Each reason follows the definition's name."""
    definition, family = gone.definition, gone.code.family
    name, owner = definition.name, definition.owner
    if owner and remains.has_lost(gone.code.path, owner):
        return
    is_hook = _HOOK.fullmatch(name) and (family == "python" or not name.startswith("_"))
    if is_hook and not (definition.kind in VALUE_KINDS and not remains.code(gone.code.path)):
        yield "is used by the language or a library, without being named"
    if family == "go" and _GO_HOOK.fullmatch(name) and (owner or name == "init"):
        yield "is used by the language or a library, without being named"
    for mark in (mark for mark in definition.decorators if not _PLAIN_MARK.match(mark)):
        yield f"is marked `{mark}`, which may register it"
    if any(field(node, "trait") for node in (gone.node, enclosing(gone.node, "impl_item"))):
        yield "implements a trait"
    if definition.kind in VALUE_KINDS:
        yield from _of_a_value(gone, remains)
    if family not in ("go", "rust"):
        yield from _by_inheritance(gone, remains)
    if family == "python" and not enclosing(gone.node, *FUNCTIONS):
        yield from _by_a_built_name(gone, remains)


def _by_a_built_name(gone: Gone, remains: Remains) -> Iterator[str]:
    """In a file that knows neither its class nor its module, the name must be built where `getattr` is called."""
    definition, home = gone.definition, gone.code.path
    owners = [found for found in gone.code.outline.definitions if found.name == definition.owner]
    kin = [definition.owner or module_of(home), *(base for owner in owners for base in owner.bases)]
    for code in remains.code_with(*LOOKUP_WORDS):
        if code.path == home and not definition.owner and not _SEES_ITS_OWN_NAMES.search(code.source):
            continue
        is_near = code.path == home or any(name in code.source for name in kin)
        source = code.source if is_near else "\n".join(re.findall(r"getattr\(.*", code.source))
        if code.family == "python" and may_look_up(source, definition.name, definition.owner, code.path == home):
            yield f"may be looked up by a name that {code.path} builds"


def _of_a_value(gone: Gone, remains: Remains) -> Iterator[str]:
    for node in descendants(gone.node, stop_at=FUNCTIONS):
        called = field(node, "function") or field(node, "constructor")
        if node.type in _CALLS and not _PLAIN_CALL.fullmatch(text(called)):
            yield f"runs {quoted(node)} when its file is loaded"
    if gone.node.type == "const_spec" and "iota" in text(gone.node.parent) and gone.node.next_named_sibling:
        yield "is counted by `iota`, so those after it would change"
    for owner in (found for found in gone.code.outline.definitions if found.name == gone.definition.owner):
        lineage = _lineage(owner, remains)
        inherited = [base for name in lineage for _, found in remains.definitions(name) for base in found.bases]
        has_fields = any(map(_READS_FIELDS.search, (*owner.bases, *inherited)))
        if owner.decorators or owner.kind == "enum" or has_fields or not all(lineage.values()):
            yield "is a field, which its class's base or decorator may read"


def _by_inheritance(gone: Gone, remains: Remains) -> Iterator[str]:
    definition = gone.definition
    if definition.kind == "class":
        for base, sources in _lineage(definition, remains).items():
            if not (sources or remains.has_lost("", base) or base in _PYTHONS_OWN) or any(
                map(_REGISTERS.search, sources)
            ):
                yield f"extends `{base}`, which may register it"
    if definition.kind != "method":
        return
    owners = [found for found in gone.code.outline.definitions if found.name == definition.owner]
    above = {base: sources for owner in owners for base, sources in _lineage(owner, remains).items()}
    for base in (base for base, sources in above.items() if not sources):
        known = _PYTHONS_OWN.get(base) if gone.code.family == "python" else None
        if not known or hasattr(known, definition.name):
            yield f"may override a method of `{base}`, which lies outside the repository"
    for code, namesake in remains.definitions(definition.name):
        classes = (found for found in code.outline.definitions if found.name == namesake.owner)
        if namesake.owner in above:
            yield f"overrides `{namesake.qualified_name}`"
        elif any(definition.owner in _lineage(found, remains) for found in classes):
            yield f"is overridden by `{namesake.qualified_name}`"


def _lineage(definition: Definition, remains: Remains) -> dict[str, list[str]]:
    """Its bases and theirs, each with the text of the files that define it."""
    found: dict[str, list[str]] = {}
    pending = list(definition.bases)
    while pending:
        base = re.split(r"[.:]", pending.pop())[-1]
        if base not in found and not _PLAIN_BASE.fullmatch(base):
            found[base] = [code.source for code, _ in remains.definitions(base)]
            pending += [inherited for _, known in remains.definitions(base) for inherited in known.bases]
    return found
