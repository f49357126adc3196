"""Which declarations a variable or a field has."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from outrider.base.patterns import lazy
from outrider.index.facts import VALUE_KINDS, Definition
from outrider.index.graph.chains import TYPED, Step, chain_at, typed
from outrider.index.graph.declarations import Declaration, declaration_at
from outrider.index.graph.exports import WRAPPERS
from outrider.index.graph.scope import Scope
from outrider.index.graph.written_types import type_at

_MOST_ASSIGNMENTS = 4  # that are looked at for one variable
_OWN_FIELD = lazy(r"(?:\bself\.|\bthis\.|\$?\bthis->)$")
_AFTER_PARAMETER = lazy(r"\s*(?:[,)=?}]|:(?!:))")
_PATTERN_END = lazy(r"\}\s*(?::|\)\s*(?:=>|[{:])|=(?!>))")  # braces that unpack a value are no block
_RETURN = lazy(r"\breturn |\A\s*=> (?!\{)")
_GUARD = lazy(r"(?:if \(|&& |\|\| |!)(\w+)\((\w+)\)")
_TYPE_TAG = lazy(r"@(?:var|type|returns?) +\{?")
_WITHOUT_FUNCTIONS = ("javascript", "ruby", "php", "lua")  # much of their code is in no named function


class Variables:
    def __init__(self) -> None:
        self.declarations: Callable[[Scope, str, int, int], list[Declaration]] = cache(_declarations)

    def local(self, scope: Scope, name: str, line: int) -> list[Declaration]:
        """What gives the local variable or parameter of this name its type here, the likeliest first."""
        functions = scope.functions_around(line)
        if functions and scope.family != "javascript":
            first, last = functions[-1].line, functions[-1].end
        elif scope.family in _WITHOUT_FUNCTIONS:
            first, last = 1, len(scope.lines)
        else:
            return []
        if not scope.may_declare(name, first, line):
            return []
        listed = {definition.line for definition in scope.named.get(name, ())}
        listed.update(binding.line for binding in scope.bindings.get(name, ()))
        assignments: list[Declaration] = []
        for found in self.declarations(scope, name, first, last):
            # On its own line, `name = name.copy()` reads the earlier variable.
            if found.line > line or (found.line == line and found.assigns):
                continue
            if found.line in listed and not _is_in_parameters(scope, found.offset):
                continue
            holders = scope.functions_around(found.line)
            if holders and holders[0] not in functions:
                continue
            if not scope.dialect.declares_variables:
                assignments.append(found)
                if not found.assigns:
                    break
            elif not found.is_new:
                assignments.append(found)
            elif _reaches(scope, found, line):
                return [found, *assignments][:_MOST_ASSIGNMENTS]
        is_outer = scope.dialect.declares_variables and (scope.family != "javascript" or listed)
        return [] if is_outer else assignments[:_MOST_ASSIGNMENTS]


def _declarations(scope: Scope, name: str, first: int, last: int) -> list[Declaration]:
    """Last first."""
    code, declarations = scope.code, []
    for offset in code.occurrences(name, code.offset(first), code.offset(last + 1)):
        if found := declaration_at(code, scope.dialect, name, offset):
            declarations.append(found)
        elif _is_parameter(scope, offset, offset + len(name)):
            declarations.append(Declaration(code.line_at(offset), offset))
    return declarations


def _reaches(scope: Scope, declaration: Declaration, line: int) -> bool:
    """Whether its block is still open on this line."""
    code = scope.code
    end = code.block(declaration.offset).stop
    if _PATTERN_END.match(code.text, end):
        end = code.block(end).stop
    return end >= code.offset(line)


def _is_parameter(scope: Scope, offset: int, end: int) -> bool:
    """Whether it is a function's parameter whose type is not given."""
    code = scope.code
    if code.before(offset).rstrip(" \t*.&")[-1:] not in "(,{" or not _AFTER_PARAMETER.match(code.text, end):
        return False
    return _is_in_parameters(scope, offset)


def _is_in_parameters(scope: Scope, offset: int) -> bool:
    functions = scope.functions_around(scope.code.line_at(offset))
    return bool(functions) and offset in scope.code.parameters(functions[0])


def field_declarations(scope: Scope, holder: Definition, name: str) -> list[Declaration]:
    """Those with a written type come first."""
    code, found = scope.code, []
    start, end = code.offset(holder.line), code.offset(holder.end + 1)
    for spelling in (name, f"${name}") if scope.family == "php" else (name,):
        for offset in code.occurrences(spelling, start, end):
            prefix = _OWN_FIELD.search(code.text, max(0, offset - 7), offset)
            if prefix or name.startswith("@") or _is_field(scope, holder, code.line_at(offset)):
                found.append(declaration_at(code, scope.dialect, spelling, offset, len(prefix[0]) if prefix else 0))
    known = [declaration for declaration in found if declaration and declaration.steps]
    return sorted(known, key=lambda declaration: (declaration.assigns, declaration.offset))[:_MOST_ASSIGNMENTS]


def _is_field(scope: Scope, holder: Definition, line: int) -> bool:
    """A constructor's parameter with a visibility is a field too."""
    in_function = any(definition.line >= holder.line for definition in scope.functions_around(line))
    return not in_function or bool(re.search(r"[(,\s](private|protected|public|readonly) ", scope.code.line(line)))


def returned_values(scope: Scope, function: Definition) -> Iterator[Declaration]:
    code = scope.code
    start = code.parameters(function).stop or code.offset(function.line)
    body = code.text[start : code.offset(function.end + 1)]
    for match in list(_RETURN.finditer(body))[-_MOST_ASSIGNMENTS:]:
        line = code.line_at(start + match.end())
        if not any(function.line < inner.line < line for inner in scope.functions_around(line)):
            yield Declaration(line, start + match.end(), tuple(chain_at(body, match.end())))


def documented_type(scope: Scope, definition: Definition) -> list[Declaration]:
    """A variable's type or a function's result, as PHPDoc or JSDoc gives it."""
    if scope.family not in ("php", "javascript"):
        return []
    comment = "\n".join(scope.lines[definition.start - 1 : definition.line - 1])
    tag = _TYPE_TAG.search(comment)
    steps = typed(type_at(comment, tag.end())[0]) if tag else []
    return [Declaration(definition.line, 0, tuple(steps))] if steps else []


def tested_type(scope: Scope, name: str, line: int) -> list[Step]:
    """The type that the variable was last tested for, as by `isinstance` or in Go's type switch."""
    text = _function_up_to(scope, line)
    if f"switch {name} := " in text:
        test = "case "
    else:
        tests = (f"isinstance({name}, ", f"{name} instanceof ", f"{name}.is_a?(", f"{name}.kind_of?(")
        test = max((*tests, f"{name} is ") if scope.family != "python" else tests, key=text.rfind)
    at = text.rfind(test)
    if at < 0 or (at and (text[at - 1].isalnum() or text[at - 1] in "._")):
        return []
    start = at + len(test)
    return typed(type_at(text, start + text.startswith("(", start))[0])


def last_guard(scope: Scope, name: str, line: int) -> str:
    """The function that a condition last asked about the variable, as in TypeScript's `if (isShop(name))`."""
    guards = [guard for guard, tested in _GUARD.findall(_function_up_to(scope, line)) if tested == name]
    return guards[-1] if guards else ""


def _function_up_to(scope: Scope, line: int) -> str:
    functions, code = scope.functions_around(line), scope.code
    return code.text[code.offset(functions[-1].line if functions else line) : code.offset(line + 1)]


def aliased_name(scope: Scope, definition: Definition) -> str:
    """The name that it stands for, as in `price = fare`, `Card = memo(Plain)` or Ruby's `alias price fare`."""
    line, name = scope.code.line(definition.line), re.escape(definition.name)
    if scope.family == "ruby":
        match = re.search(rf"\balias(?:_method)?[ (]:?{name},? :?([\w?!]+)", line)
    elif definition.kind in VALUE_KINDS:
        wrappers = WRAPPERS if scope.family in ("javascript", "python") else ""
        target = r"(?:async )?function ([\w$]+)|([\w$]+) *(?:[,;)]|$)"
        match = re.search(rf"\b{name}(?::[^=]+)? = {wrappers}(?:{target})", line)
    else:
        return ""
    return match[match.lastindex or 0] if match else ""


def is_written(declaration: Declaration) -> bool:
    return declaration.steps[-1].name == TYPED
