"""What an expression such as `self.repo.save()` refers to, from the types that the text declares or constructs."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from outrider.base.patterns import lazy
from outrider.index.facts import CALLABLE_KINDS, VALUE_KINDS, Call
from outrider.index.graph.chains import ELEMENT, ITEM, OBJECT, TYPED, Step, receiver_at, typed
from outrider.index.graph.containers import UNWRAPPING, Container, Literal, Value
from outrider.index.graph.declarations import Declaration, return_type
from outrider.index.graph.dialects import SELF_WORDS
from outrider.index.graph.guesses import Guesses
from outrider.index.graph.hierarchy import Hierarchy
from outrider.index.graph.names import Names
from outrider.index.graph.overloads import fitting
from outrider.index.graph.records import FOREIGN, Meaning, Module, Symbol, is_type
from outrider.index.graph.scope import Scope, split_name
from outrider.index.graph.type_meanings import Types
from outrider.index.graph.variables import (
    Variables,
    documented_type,
    field_declarations,
    is_written,
    last_guard,
    returned_values,
    tested_type,
)

_LONGEST_INFERENCE = 10  # variables whose type comes from another's
_OUTSIDE = frozenset({"typeof", "std", "console", "window", "document", "process"})
_REFLECTION = frozenset({"class", "getClass", "GetType"})
_FACTORIES = frozenset({"new", "default"})
_TYPED_CALLBACKS = frozenset({"typescript", "tsx", "java", "csharp"})
_OPENS_CALL = lazy(r"(?:::)?(?:<[^()]*>)?(?:!|\?\.)?\s*\(")


class Expressions:
    """A type stands for its instances too."""

    def __init__(self, names: Names, hierarchy: Hierarchy) -> None:
        self._names, self._guesses = names, Guesses(names, hierarchy)
        self._types, self._variables = Types(names), Variables()
        self._open: set[tuple[Scope, Declaration]] = set()
        self._given: dict[tuple[Scope, Declaration], Value] = {}
        self._conventional_type = cache(self._guesses.conventional_type)
        self._field_declarations = cache(field_declarations)
        self._sources: Callable[[Symbol], list[Declaration]] = cache(self._find_sources)

    def called(self, scope: Scope, call: Call) -> Meaning:
        """The definition that the call leads to; FOREIGN if that is outside the repository, None if it is unknown."""
        if not call.receiver:
            meaning = self.bare(scope, call.name, call.line, called=True)
            if meaning is None and scope.family == "rust" and f"{call.name}!" in scope.code.line(call.line):
                meaning = self._names.shared.macro(scope, call.name)
            elif meaning is None and scope.family == "javascript" and self._names.shared.defining(call.name):
                meaning = self._unpacked(scope, self._variables.local(scope, call.name, call.line))
            elif meaning is None and scope.family == "ruby" and (owner := self._names.own_type(scope, call.line)):
                meaning = self._guesses.below(scope, call, owner)
        elif call.receiver == "super" and scope.family != "rust":
            owner = self._names.own_type(scope, call.line)
            meaning = (self._names.inherited(owner, call.name) or FOREIGN) if owner else None
        else:
            meaning = self._method(scope, call)
        if isinstance(meaning, Module):  # `module.exports = f`, or a package that rebinds its submodule's name
            meaning = self._names.in_place(meaning.place, "default" if scope.family == "javascript" else call.name)
        if isinstance(meaning, Symbol) and meaning.definition.kind != "module":
            return fitting(self._names, meaning, call.arguments)
        return FOREIGN if meaning is FOREIGN else None

    def receiver_type(self, scope: Scope, call: Call) -> Symbol | None:
        """The type of what the method is called on, if that is known."""
        if not call.receiver:
            return self._names.own_type(scope, call.line)
        holder = self._value(scope, _receiver(scope, call), call.line)
        return holder if isinstance(holder, Symbol) else None

    def bare(self, scope: Scope, name: str, line: int, called: bool = False) -> Meaning:
        """What a name on its own means, unless a local variable hides that."""
        if name in SELF_WORDS:
            return self._names.own_type(scope, line)
        meaning = self._names.visible(scope, name, line)
        if meaning is None or meaning is FOREIGN or name[:1].isupper() or (called and scope.dialect.apart):
            return meaning
        return None if self._variables.local(scope, name, line) else meaning

    def value(self, scope: Scope, steps: Sequence[Step], line: int) -> Meaning:
        """The module or type whose members the expression has."""
        value = self._value(scope, steps, line)
        if isinstance(value, Literal):
            return _holder_of(value)
        return FOREIGN if isinstance(value, Container) else value

    def _value(self, scope: Scope, steps: Sequence[Step], line: int) -> Value:
        if not steps:
            return None
        value, rest = self._start(scope, steps, line)
        for step in rest:
            if value is FOREIGN and not step.called and self._is_python_object(scope, steps[0], line):
                value = None  # anything may have been put on a library's object, as in `request.user`
            else:
                value = self._step(scope, value, step, line)
        return value

    def _is_python_object(self, scope: Scope, first: Step, line: int) -> bool:
        return scope.family == "python" and self._names.visible(scope, first.name, line) is None and not first.called

    def _start(self, scope: Scope, steps: Sequence[Step], line: int) -> tuple[Value, Sequence[Step]]:
        """What the first steps give, and those that are left."""
        name, rest = steps[0].name, steps[1:]
        if name == TYPED:
            return self._types.resolve(scope, steps[0].written, line), rest
        if name == OBJECT:
            return Literal(scope, line, steps[0].entries) if scope.family == "javascript" else FOREIGN, rest
        is_rust_path = scope.family == "rust" and name == "self" and "self::" in scope.code.line(line)
        if name == "this" and scope.declares_this and (local := self._variables.local(scope, name, line)):
            return self._first_given(scope, local), rest
        if name in SELF_WORDS and not is_rust_path and (name != "static" or scope.family == "php"):
            return self._names.own_type(scope, line), rest
        if name == "super" and scope.family != "rust":
            owner = self._names.own_type(scope, line)
            return next(iter(self._names.ancestors(owner)), FOREIGN) if owner else None, rest
        if name.startswith("@"):
            return self._field(self._names.own_type(scope, line), name), rest
        may_be_local = not name[:1].isupper() and not (steps[0].called and scope.dialect.apart)
        if may_be_local and (local := self._variables.local(scope, name, line)):
            value = self._first_given(scope, local)
            # In these languages a parameter that has no type takes it from the function that it is handed to.
            if value is None and not local[0].assigns and scope.language in _TYPED_CALLBACKS:
                value = self._conventional_type(scope, name)
            return None if steps[0].called else value, rest
        if name.startswith("$"):
            return None, rest
        plain = next((place + 1 for place, step in enumerate(steps) if step.called), len(steps))
        meaning, left = self._names.head(scope, [step.name for step in steps[:plain]], line)
        taken = plain - len(left)
        if scope.dialect.implicit_self and taken == 1 and not steps[0].called and not name[:1].isupper():
            is_method = isinstance(meaning, Symbol) and meaning.definition.kind in CALLABLE_KINDS
            if (is_method or meaning is None) and (field := self._field(self._names.own_type(scope, line), name)):
                return field, rest
        if meaning is None and (name in _OUTSIDE or (name[:1].isupper() and scope.family != "go")):
            meaning = FOREIGN
        if meaning is FOREIGN and taken == 1 and steps[0].arguments and name[:1].islower() and scope.family != "go":
            return None, rest  # as `useContext(Shop)` and `get_or_404(Shop)`, it may give one of the repository's own
        return self._result(meaning, steps[taken - 1]), steps[taken:]

    def _method(self, scope: Scope, call: Call) -> Meaning:
        steps = _receiver(scope, call)
        holder = self._value(scope, steps, call.line)
        found = self._member(holder, call.name)
        if not isinstance(found, Symbol | Module) and len(steps) == 1 and self._is_variable(scope, steps[0], call):
            tested = self._tested(scope, steps[0].name, call.line)
            tested = tested or (self._usual_type(scope, steps[0].name) if holder is None else None)
            found = (self._member(tested, call.name) if isinstance(tested, Symbol) else None) or found
        if found:
            return found
        if holder is None and call.receiver == "this" and (sibling := _in_unnamed_object(scope, call)):
            return sibling
        if holder is None or isinstance(holder, Literal):
            return self._guesses.method(scope, call.name, steps, call.line)
        if not isinstance(holder, Symbol):
            return None
        if call.name == "new" and scope.family == "ruby":
            return holder
        return self._guesses.below(scope, call, holder) or self._guesses.added_method(scope, call.name, holder)

    def _unpacked(self, scope: Scope, local: list[Declaration]) -> Meaning:
        """The member that a variable was taken from, as in `const { open } = useShop()`."""
        if not local or len(steps := local[0].steps) < 2 or steps[-1].called:
            return None
        return self._member(self._value(scope, steps[:-1], local[0].line), steps[-1].name)

    def _tested(self, scope: Scope, name: str, line: int) -> Value:
        steps = tested_type(scope, name, line)
        if not steps and scope.family == "javascript" and (guard := last_guard(scope, name, line)):
            steps = [Step(guard, 1)]
        return self._value(scope, steps, line)

    def _usual_type(self, scope: Scope, name: str) -> Value:
        """The one type that the file gives to variables of this name. A callback's parameter most often has it too."""
        declarations = self._variables.declarations(scope, name, 1, len(scope.lines))
        types = {self._given_by(scope, found) for found in declarations if found.steps and is_written(found)}
        return types.pop() if len(types) == 1 else None

    def _is_variable(self, scope: Scope, step: Step, call: Call) -> bool:
        """And one whose type is worth a search, since the repository has a method of the called name."""
        return bool(self._names.shared.defining(call.name) and self._variables.local(scope, step.name, call.line))

    def _member(self, holder: Value, name: str) -> Meaning:
        if isinstance(holder, Container):
            return FOREIGN
        if isinstance(holder, Literal):
            if entry := dict(holder.entries).get(name):
                return self.bare(holder.scope, entry, holder.line)
            return self._names.member(_holder_of(holder), name)
        member = self._names.member(holder, name)
        if member is None and isinstance(holder, Symbol) and holder.definition.kind == "type":
            aliased = self._types.underlying(holder)
            return self._names.member(aliased, name) if isinstance(aliased, Symbol) else None
        return member

    def _step(self, scope: Scope, holder: Value, step: Step, line: int) -> Value:
        if step.name in _REFLECTION and scope.family != "ruby":
            return FOREIGN
        if isinstance(holder, Container):
            return holder.give(step.name, scope.family)
        if isinstance(holder, Literal):
            if (entry := dict(holder.entries).get(step.name)) and not step.called:
                return self._value(holder.scope, [Step(entry)], holder.line)
            return self._result(self._member(holder, step.name), step)
        if step.name == "0" and scope.family == "go":  # as in `value, ok := …`
            return holder
        if holder is FOREIGN and (step.name in (ELEMENT, ITEM) or step.name.isdigit()) and scope.family != "go":
            return None  # a library's collection may hold anything
        if isinstance(holder, Symbol):
            return self._step_from_type(scope, holder, step)
        if holder is None and step.called:
            return self._result(self._guesses.method(scope, step.name, (), line), step)
        return self._result(self._names.member(holder, step.name), step)

    def _step_from_type(self, scope: Scope, holder: Symbol, step: Step) -> Value:
        if scope.family == "go" and (embedded := self._names.base_named(holder, step.name)):
            return embedded
        if step.name == "this" and scope.family == "jvm":  # `Outer.this`
            return holder
        member = self._member(holder, "__getitem__" if step.name == ELEMENT else step.name)
        if step.name in _FACTORIES and scope.family in ("ruby", "rust"):
            return holder
        if member is None and (step.name == "clone" or (scope.family == "rust" and step.name in UNWRAPPING)):
            return holder
        if isinstance(member, Symbol) and self._returns_its_receiver(member):
            return holder
        is_method = isinstance(member, Symbol) and member.definition.kind in CALLABLE_KINDS
        listed = self._result(member, step)
        if listed and (step.called or not is_method):
            return listed
        if not step.called and step.name not in (ELEMENT, ITEM) and (field := self._field(holder, step.name)):
            return field
        return listed if member else self._from_underlying(scope, holder, step)

    def _from_underlying(self, scope: Scope, holder: Symbol, step: Step) -> Value:
        for underlying in map(self._types.underlying, (holder, *self._names.ancestors(holder))):
            if isinstance(underlying, Container):
                return underlying.give(step.name, scope.family)
            if isinstance(underlying, Symbol) and (field := self._field(underlying, step.name)):
                return field
        return None

    def _result(self, meaning: Meaning, step: Step) -> Value:
        """From a variable to its type, and from a function to the type that it returns."""
        if isinstance(meaning, Module) and step.called:
            meaning = self._names.in_place(meaning.place, "default")
            return self._result(meaning, step) if isinstance(meaning, Symbol) else None
        if not isinstance(meaning, Symbol) or is_type(meaning.definition):
            return meaning
        if step.arguments is not None:
            meaning = fitting(self._names, meaning, step.arguments)
        scope, definition = self._names.scope(meaning.path), meaning.definition
        if definition.kind in VALUE_KINDS and step.called and scope.family != "python":  # there it may hold a class
            return None
        if definition.kind == "constant" and (owner := self._names.owner(meaning)) and owner.definition.kind == "enum":
            return owner
        value = self._first_given(scope, self._sources(meaning))
        has_methods = scope.family == "javascript" and any(method.owner == definition.name for method in scope.methods)
        is_own_object = definition.kind in VALUE_KINDS or not step.called or value in (None, FOREIGN)
        return meaning if has_methods and is_own_object and not isinstance(value, Literal) else value

    def _find_sources(self, symbol: Symbol) -> list[Declaration]:
        """What tells a variable's type, or a function's result."""
        scope, definition = self._names.scope(symbol.path), symbol.definition
        documented = documented_type(scope, definition)
        if definition.kind not in CALLABLE_KINDS:
            return (
                self._variables.declarations(scope, definition.name, definition.line, definition.line)[-1:] + documented
            )
        if written := return_type(scope.code, scope.dialect, definition):
            return [Declaration(definition.line, 0, tuple(typed(written)))]
        is_inferred = scope.family in ("python", "javascript", "php")
        return documented or (list(returned_values(scope, definition)) if is_inferred else [])

    def _returns_its_receiver(self, member: Symbol) -> bool:
        if member.definition.kind not in CALLABLE_KINDS:
            return False
        results = [source.steps[-1] for source in self._sources(member) if source.steps]
        return any((step.written.parts[-1] if step.written else step.name) in SELF_WORDS for step in results)

    def _first_given(self, scope: Scope, declarations: Iterable[Declaration]) -> Value:
        values = (self._given_by(scope, declaration) for declaration in declarations)
        return next((value for value in values if value is not None), None)

    def _given_by(self, scope: Scope, declaration: Declaration) -> Value:
        question = (scope, declaration)
        if question in self._given:
            return self._given[question]
        if question in self._open or len(self._open) >= _LONGEST_INFERENCE:
            return None
        self._open.add(question)
        try:
            self._given[question] = self._value(scope, declaration.steps, declaration.line)
        finally:
            self._open.remove(question)
        return self._given[question]

    def _field(self, holder: Symbol | None, name: str) -> Value:
        """The type of a field that the outline does not list."""
        for symbol in (holder, *self._names.ancestors(holder)) if holder else ():
            scope = self._names.scope(symbol.path)
            declarations = self._field_declarations(scope, symbol.definition, name)
            if declarations and not declarations[0].assigns and (value := self._given_by(scope, declarations[0])):
                return value
            given = [(self._given_by(scope, found), is_written(found)) for found in declarations]
            # What a library's function gives may well be one of the repository's objects.
            if values := [value for value, written in given if value and (value is not FOREIGN or written)]:
                return self._common_base(values)
        return None

    def _common_base(self, values: Sequence[Value]) -> Value:
        """The nearest type that all of them are; else the first."""
        types = [value for value in values if isinstance(value, Symbol)]
        lines = [[known, *self._names.ancestors(known)] for known in types]
        return (
            next((base for base in lines[0] if all(base in line for line in lines)), values[0]) if lines else values[0]
        )


def _holder_of(literal: Literal) -> Symbol | None:
    """The outline lists an object's methods under the definition that it is written in."""
    around = literal.scope.around(literal.line)
    holders = [holder for holder in around if holder.kind != "method" or holder.line < literal.line]
    return Symbol(literal.scope.path, holders[0]) if holders else None


def _in_unnamed_object(scope: Scope, call: Call) -> Symbol | None:
    """What `this.f()` means among methods that have no owner, as in Vue's `export default { methods: { … } }`."""
    unowned = [method for method in scope.methods if not method.owner]
    if scope.family != "javascript" or not any(holder in unowned for holder in scope.around(call.line)):
        return None
    namesakes = [method for method in unowned if method.name == call.name]
    found = [method for method in namesakes if scope.code.are_in_one_block(method.line, call.line)]
    return Symbol(scope.path, found[0]) if len(found) == 1 else None


def _receiver(scope: Scope, call: Call) -> list[Step]:
    if call.receiver != "?":
        return [Step(part) for part in split_name(call.receiver)]
    code = scope.code
    offsets = sorted(code.occurrences(call.name, code.offset(call.line), code.offset(call.line + 1)))
    if len(offsets) > 1:
        offsets = [offset for offset in offsets if _OPENS_CALL.match(code.text, offset + len(call.name))]
    namesakes = [other for other in scope.calls_on(call.line) if other.name == call.name]
    if len(offsets) != len(namesakes):
        return []
    return receiver_at(code.text, offsets[namesakes.index(call)]) or []
