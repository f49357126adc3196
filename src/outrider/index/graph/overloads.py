"""Which of a function's overloads a call means. Only the number of arguments is looked at."""

from outrider.index.facts import CALLABLE_KINDS
from outrider.index.graph.names import Names
from outrider.index.graph.records import Symbol


def takes(names: Names, function: Symbol, arguments: int) -> bool:
    parameters = names.scope(function.path).code.parameter_texts(function.definition)
    open_ended = sum("..." in text or text.startswith(("params ", "vararg ")) for text in parameters)
    required = len(parameters) - open_ended - sum("=" in text or "\\\\" in text for text in parameters)
    return required <= arguments and (bool(open_ended) or arguments <= len(parameters))


def overloads(names: Names, function: Symbol) -> list[Symbol]:
    """Those in its own type and file, itself among them."""
    namesakes = names.scope(function.path).named[function.definition.name]
    return [
        other for other in (Symbol(function.path, namesake) for namesake in namesakes) if names.same(other, function)
    ]


def fitting(names: Names, function: Symbol, arguments: int) -> Symbol:
    """The overload for this many arguments, which a base type may have."""
    if function.definition.kind not in CALLABLE_KINDS or not names.scope(function.path).dialect.overloads:
        return function
    own, owner = overloads(names, function), names.owner(function)
    if len(own) == 1 and not (owner and owner.definition.bases):
        return function
    for overload in own:
        if takes(names, overload, arguments):
            return overload
    for base in names.ancestors(owner) if owner else ():
        inherited = names.own_member(base, function.definition.name)
        for overload in overloads(names, inherited) if inherited else ():
            if overload.definition.kind in CALLABLE_KINDS and takes(names, overload, arguments):
                return overload
    return function
