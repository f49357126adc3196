"""Which of a function's overloads a call means. Only the number of arguments is looked at."""

from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS
from outrider.index.graph.names import Names
from outrider.index.graph.records import Symbol


def _takes(names: Names, function: Symbol, arguments: int) -> bool:
    parameters = names.scope(function.path).code.parameter_texts(function.definition)
    open_ended = sum("..." in text or text.startswith(("params ", "vararg ")) for text in parameters)
    required = len(parameters) - open_ended - sum("=" in text or "\\\\" in text for text in parameters)
    return required <= arguments and (bool(open_ended) or arguments <= len(parameters))


def overloads(names: Names, function: Symbol) -> list[Symbol]:
    """Those in its own type and file, itself among them."""
    namesakes = names.scope(function.path).named[function.definition.name]
    functions = (Symbol(function.path, namesake) for namesake in namesakes if namesake.kind in CALLABLE_KINDS)
    return [other for other in functions if names.same(other, function)]


def fitting(names: Names, member: Symbol, arguments: int) -> Symbol:
    """The overload for this many arguments, which a base type may have. In Java, a field may bear the same name."""
    dialect, kind = names.scope(member.path).dialect, member.definition.kind
    if not (dialect.overloads and (kind in CALLABLE_KINDS or (dialect.apart and kind in VALUE_KINDS))):
        return member
    owner = names.owner(member)
    inherited = (names.own_member(base, member.definition.name) for base in (names.ancestors(owner) if owner else ()))
    found = [overload for first in (member, *inherited) if first for overload in overloads(names, first)]
    if len(found) < 2:
        return found[0] if found else member
    return next((overload for overload in found if _takes(names, overload, arguments)), found[0])
