"""What an expression such as `self.repo.save()` refers to, from the types that the text declares or constructs."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from outrider.base.patterns import lazy
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Call, Definition
from outrider.index.graph.code import Step
from outrider.index.graph.declarations import Declaration, declaration_at, return_type
from outrider.index.graph.dialects import SELF_WORDS
from outrider.index.graph.guesses import Guesses
from outrider.index.graph.names import Names, first_known
from outrider.index.graph.records import FOREIGN, Meaning, Module, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name

_LONGEST_INFERENCE = 6  # variables whose type comes from another's
_OWN_FIELD = lazy(r"(?:\bself\.|\bthis\.|\$?\bthis->)$")
_AFTER_PARAMETER = lazy(r"\s*(?:[,)=?}]|:(?!:))")
_SAME_VALUE = frozenset({"unwrap", "expect", "await", "clone", "as_ref", "as_mut"})
_ANY_TYPE = frozenset({"Any", "any", "dynamic", "mixed", "interface"})
_OUTSIDE = frozenset({"typeof", "std", "console", "window", "document", "process"})
_REFLECTION = frozenset({"class", "getClass", "GetType"})
_FACTORIES = frozenset({"new", "default"})


class Expressions:
    """A type stands for its instances too."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._guesses = Guesses(names)
        self._depth = 0
        self._declarations: Callable[[Scope, str, int, int], list[Declaration]] = cache(self._find_declarations)
        self._field = cache(self._find_field)
        self._declared = cache(self._find_declared)

    def called(self, scope: Scope, call: Call) -> Symbol | None:
        if not call.receiver:
            meaning = self.bare(scope, call.name, call.line, called=True)
            if meaning is None and scope.family == "rust" and f"{call.name}!" in scope.code.line(call.line):
                meaning = self._names.shared.macro(scope, call.name)
        elif call.receiver == "super" and scope.family != "rust":
            owner = self.own_type(scope, call.line)
            meaning = self._names.inherited(owner, call.name) if owner else None
        else:
            meaning = self._method(scope, call)
        if isinstance(meaning, Module):  # `module.exports = f`, or a package that rebinds its submodule's name
            meaning = self._names.in_place(meaning.place, "default" if scope.family == "javascript" else call.name)
        return meaning if isinstance(meaning, Symbol) and meaning.definition.kind != "module" else None

    def bare(self, scope: Scope, name: str, line: int, called: bool = False) -> Meaning:
        """What a name on its own means, unless a local variable hides that."""
        if name in SELF_WORDS:
            return self.own_type(scope, line)
        meaning = self._names.visible(scope, name, line)
        if meaning is None or meaning is FOREIGN or name[:1].isupper() or (called and scope.dialect.apart):
            return meaning
        return None if self._local(scope, name, line) else meaning

    def value(self, scope: Scope, steps: Sequence[Step], line: int) -> Meaning:
        """The module or type whose members the expression has."""
        if not steps:
            return None
        name, called = steps[0]
        rest = steps[1:]
        is_rust_path = scope.family == "rust" and name == "self" and "self::" in scope.code.line(line)
        if name in SELF_WORDS and not is_rust_path:
            meaning: Meaning = self.own_type(scope, line)
        elif name.startswith("@"):
            meaning = self._field(self.own_type(scope, line), name)
        elif not called and not name[:1].isupper() and (local := self._local(scope, name, line)):
            meaning = self._declared_by(scope, local)
        elif name.startswith("$"):
            meaning = None
        else:
            plain = next((place + 1 for place, step in enumerate(steps) if step.called), len(steps))
            meaning, left = self._names.head(scope, [step.name for step in steps[:plain]], line)
            taken = plain - len(left)
            if meaning is None and (name in _OUTSIDE or (name[:1].isupper() and scope.family != "go")):
                meaning = FOREIGN
            meaning, rest = self._result(meaning, steps[taken - 1].called), steps[taken:]
        for step in rest:
            meaning = self._step(scope, meaning, step)
        return meaning

    def own_type(self, scope: Scope, line: int) -> Symbol | None:
        """What `self` or `this` is."""
        for definition in scope.around(line):
            if is_type(definition) and (definition.kind != "module" or scope.family == "ruby"):
                return Symbol(scope.path, definition)
            owner = self._names.owner(Symbol(scope.path, definition))
            if owner and (scope.is_detached(definition) or owner.definition.kind in VALUE_KINDS):
                return owner
        return None

    def _method(self, scope: Scope, call: Call) -> Meaning:
        steps = self._receiver(scope, call)
        holder = self.value(scope, steps, call.line)
        if found := self._names.member(holder, call.name):
            return found
        if holder is None:
            return self._guesses.method(scope, call.name, steps, call.line)
        if isinstance(holder, Symbol) and call.name == "new" and scope.family == "ruby":
            return holder
        return self._guesses.added_method(scope, call.name, holder)

    @staticmethod
    def _receiver(scope: Scope, call: Call) -> list[Step]:
        if call.receiver != "?":
            return [Step(part) for part in split_name(call.receiver)]
        code = scope.code
        offsets = list(code.occurrences(call.name, code.offset(call.line), code.offset(call.line + 1)))
        return (code.receiver_at(offsets[0]) if len(offsets) == 1 else None) or []

    def _step(self, scope: Scope, holder: Meaning, step: Step) -> Meaning:
        if step.name in _REFLECTION and scope.family != "ruby":
            return FOREIGN
        member = self._names.member(holder, step.name)
        if isinstance(holder, Symbol):
            if scope.family == "go" and (embedded := self._names.base_named(holder, step.name)):
                return embedded
            if step.name in _FACTORIES and scope.family in ("ruby", "rust"):
                return holder
            if member is None and step.name in _SAME_VALUE:
                return holder
            if not step.called:
                is_method = isinstance(member, Symbol) and member.definition.kind in CALLABLE_KINDS
                listed = self._result(member, called=False)
                return (None if is_method else listed) or self._field(holder, step.name) or listed
        return self._result(member, step.called)

    def _result(self, meaning: Meaning, called: bool) -> Meaning:
        """From a variable to its type, and from a function to the type that it returns."""
        if isinstance(meaning, Module) and called:
            meaning = self._names.in_place(meaning.place, "default")
            return self._result(meaning, called) if isinstance(meaning, Symbol) else None
        if not isinstance(meaning, Symbol) or is_type(meaning.definition):
            return meaning
        if meaning.definition.kind in VALUE_KINDS and called:
            return None
        scope = self._names.scope(meaning.path)
        if scope.family == "javascript" and any(
            definition.owner == meaning.definition.name for definition in scope.methods
        ):
            return meaning  # an object or a prototype with methods
        return self._declared(meaning)

    def _find_declared(self, symbol: Symbol) -> Meaning:
        scope, definition = self._names.scope(symbol.path), symbol.definition
        if definition.kind in CALLABLE_KINDS:
            found = return_type(scope.code, scope.dialect, definition)
            return self._declared_by(scope, found) if found else None
        declarations = self._declarations(scope, definition.name, definition.line, definition.line)
        return self._declared_by(scope, declarations[0]) if declarations else None

    def _declared_by(self, scope: Scope, declaration: Declaration) -> Meaning:
        if declaration.is_builtin:
            return FOREIGN
        if not declaration.steps or self._depth >= _LONGEST_INFERENCE:
            return None
        if declaration.is_type:
            return self._type_named(scope, [step.name for step in declaration.steps], declaration.line)
        self._depth += 1
        meaning = self.value(scope, declaration.steps, declaration.line)
        self._depth -= 1
        return meaning

    def _type_named(self, scope: Scope, parts: list[str], line: int) -> Meaning:
        if len(parts) == 1 and parts[0] in SELF_WORDS:
            return self.own_type(scope, line)
        meaning = self._names.named(scope, parts, line)
        if isinstance(meaning, Symbol):
            return meaning if is_type(meaning.definition) else None
        return None if len(parts[-1]) == 1 or parts[-1] in _ANY_TYPE else FOREIGN  # one letter is a type parameter

    def _local(self, scope: Scope, name: str, line: int) -> Declaration | None:
        """The nearest declaration of a local variable or parameter of this name."""
        functions = scope.functions_around(line)
        if not functions and scope.family not in ("javascript", "ruby", "php", "lua"):
            return None
        first, last = (functions[-1].line, functions[-1].end) if functions else (1, len(scope.lines))
        if not scope.may_declare(name, first, line):
            return None
        listed = {definition.line for definition in scope.named.get(name, ())}
        listed.update(binding.line for binding in scope.bindings.get(name, ()))
        for found in self._declarations(scope, name, first, last):
            # On its own line, `name = name.copy()` reads the earlier variable.
            reads_earlier = found.line == line and not found.is_type and found.steps
            if found.line <= line and found.line not in listed and not reads_earlier:
                holders = scope.functions_around(found.line)
                if not holders or holders[0] in functions:
                    return found
        return None

    @staticmethod
    def _find_declarations(scope: Scope, name: str, first: int, last: int) -> list[Declaration]:
        """Last first."""
        code, declarations = scope.code, []
        for offset in code.occurrences(name, code.offset(first), code.offset(last + 1)):
            if found := declaration_at(code, scope.dialect, name, offset):
                declarations.append(found)
            elif _is_parameter(scope, offset, offset + len(name)):
                declarations.append(Declaration(code.line_at(offset), []))
        return declarations

    def _find_field(self, holder: Symbol | None, name: str) -> Meaning:
        """The type of a field that the outline does not list."""
        if not holder:
            return None
        return first_known(self._own_field(symbol, name) for symbol in (holder, *self._names.ancestors(holder)))

    def _own_field(self, holder: Symbol, name: str) -> Meaning:
        scope, definition = self._names.scope(holder.path), holder.definition
        code = scope.code
        start, end = code.offset(definition.line), code.offset(definition.end + 1)
        spellings = (name, f"${name}") if scope.family == "php" else (name,)
        places = [(spelling, at) for spelling in spellings for at in code.occurrences(spelling, start, end)]
        for spelling, offset in sorted(places):
            prefix = _OWN_FIELD.search(code.text, max(0, offset - 7), offset)
            found = declaration_at(code, scope.dialect, spelling, offset, len(prefix[0]) if prefix else 0)
            is_field = found and (prefix or name.startswith("@") or _is_field(scope, definition, found.line))
            if found and is_field and (meaning := self._declared_by(scope, found)):
                return meaning if meaning is not FOREIGN or found.is_type or found.is_builtin else None
        return None


def _is_field(scope: Scope, holder: Definition, line: int) -> bool:
    """A constructor's parameter with a visibility is a field too."""
    in_function = any(definition.line >= holder.line for definition in scope.functions_around(line))
    return not in_function or bool(re.search(r"[(,\s](private|protected|public|readonly) ", scope.code.line(line)))


def _is_parameter(scope: Scope, offset: int, end: int) -> bool:
    """Whether it is a function's parameter whose type is not given."""
    code = scope.code
    if code.before(offset).rstrip(" \t*.&")[-1:] not in "(,{" or not _AFTER_PARAMETER.match(code.text, end):
        return False
    functions = scope.functions_around(code.line_at(offset))
    return bool(functions) and offset in code.parameters(functions[0])
