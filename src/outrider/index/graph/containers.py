"""Values that hold others: object literals, and the standard libraries' lists, maps and wrappers."""

from typing import NamedTuple

from outrider.index.graph.chains import ELEMENT, ITEM
from outrider.index.graph.records import FOREIGN, Meaning
from outrider.index.graph.scope import Scope

# Types through which the wrapped type's methods are called, at once or after `await`.
WRAPPERS = frozenset({
    "Final", "ClassVar", "Annotated", "Type", "type", "Mapped", "Arc", "Rc", "Box", "Pin", "Cow", "Ref", "RefMut",
    "Readonly", "Partial", "Required", "NonNullable", "Pick", "Omit", "Awaited", "Promise", "Awaitable",
    "unique_ptr", "shared_ptr",
})  # fmt: skip
WRAPPERS_BY_FAMILY = {
    "python": {"Optional"},
    "rust": {"Option", "Result", "Mutex", "RwLock", "RefCell", "State"},
    "csharp": {"Task", "ValueTask"},
}
# Rust's methods that give a wrapper's content.
UNWRAPPING = frozenset({
    "unwrap", "expect", "await", "as_ref", "as_mut", "as_deref", "borrow", "borrow_mut", "lock", "map_err",
    "ok", "ok_or", "ok_or_else", "context", "with_context", "unwrap_or_default", "unwrap_or_else", "to_owned",
})  # fmt: skip
# Their first argument is what they yield.
GENERATORS = frozenset({"Generator", "AsyncGenerator"})

_GIVE_ELEMENT = frozenset({
    "get", "at", "pop", "popleft", "shift", "peek", "poll", "next", "previous", "remove", "first", "last", "find",
    "findlast", "getfirst", "getlast", "peekfirst", "peeklast", "removefirst", "removelast", "getmut",
    "getvalue", "getordefault", "computeifabsent", "setdefault", "orelse", "orelseget", "orelsethrow", "single",
    "firstordefault", "singleordefault", "front", "back", "value", "current", ELEMENT,
})  # fmt: skip
_KEEP_ELEMENTS = frozenset({
    "stream", "iterator", "listiterator", "iter", "itermut", "intoiter", "filter", "where", "reject",
    "sort", "sorted", "tosorted", "reverse", "reversed", "rev", "slice", "sublist", "concat", "copy", "clone",
    "cloned", "skip", "take", "limit", "distinct", "values", "tolist", "toarray", "findany", "findfirst", "orderby",
})  # fmt: skip


class Container(NamedTuple):
    """A type from outside the repository with its type arguments. The last of them is what it holds."""

    arguments: tuple["Value", ...]

    def give(self, step: str, family: str) -> "Value":
        name, (*keys, element) = step.lower().replace("_", ""), self.arguments
        if step.isdigit():
            return self.arguments[min(int(step), len(keys))]
        if step == ITEM:
            return element if not keys else keys[0] if family in ("python", "go") else self
        if name in _GIVE_ELEMENT:
            return element
        if name in _KEEP_ELEMENTS:
            return Container((element,)) if name == "values" else self
        if keys and name in ("items", "entries", "entryset"):
            return Container((self,))
        if keys and name in ("keys", "keyset", "getkey"):
            return keys[0] if name == "getkey" else Container((keys[0],))
        return FOREIGN if all(argument is FOREIGN for argument in self.arguments) else None


class Literal(NamedTuple):
    """A JavaScript object as it is written, such as the `{ open, close }` that a function returns."""

    scope: Scope
    line: int
    entries: tuple[tuple[str, str], ...]


Value = Meaning | Container | Literal
