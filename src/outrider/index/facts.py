"""What parsing one file yields. Facts depend on the content alone, so work trees and branches share them.

Lines count from 1, ranges are inclusive, and only a line feed ends a line.
"""

from typing import Literal

from msgspec import Struct

Kind = Literal[
    "function", "method", "macro", "class", "struct", "interface", "trait", "enum", "type", "module",
    "constant", "variable",
]  # fmt: skip
CALLABLE_KINDS = frozenset({"function", "method", "macro"})
VALUE_KINDS = frozenset({"constant", "variable"})
# Resolving tries every prefix of a name, so its time grows with the cube of these.
LONGEST_MODULE = 300  # characters of an import or a package
LONGEST_CHAIN = 24  # names in `a.b.c`


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """A named thing at the top of a file or inside a type or module. Variables local to a function are not listed."""

    name: str
    kind: Kind
    start: int  # decorators and doc comments included
    end: int
    line: int  # where the name stands
    owner: str = ""  # the bare name of the enclosing type or function, a Go receiver or a Rust `impl` target
    doc: str = ""  # the first sentence of its documentation, on one line
    value: str = ""  # a constant's or variable's value as written, if that is a short literal
    bases: tuple[str, ...] = ()  # what a type extends or implements, as written, without type arguments
    decorators: tuple[str, ...] = ()  # as written, each on one line, shortened

    @property
    def qualified_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Import(Struct, frozen=True, array_like=True, gc=False):
    """One thing that an import statement brings in: `from a import b, c` makes two."""

    module: str  # as written, without quotes: `..a.b`, `./x`, `crate::a`, `net/http`, `uv.h`
    name: str  # the member taken from it; "" for the module itself, "*" for all members, or "default"
    alias: str  # the name that it gets here; "" if the statement spells none
    line: int
    # export: `export … from`, `pub use`. submodule: Rust's `mod x;`. relative: `require_relative`, `#include "…"`.
    kind: Literal["import", "export", "submodule", "relative"] = "import"


class Call(Struct, frozen=True, array_like=True, gc=False):
    """A call or a construction."""

    name: str
    receiver: str  # what stands before the name (`self`, `os.path`, `Foo::Bar`); "" if nothing, "?" if an expression
    line: int
    arguments: int


class Outline(Struct, frozen=True, array_like=True, gc=False):
    definitions: tuple[Definition, ...] = ()  # by start line, outer before inner
    imports: tuple[Import, ...] = ()
    package: str = ""  # the declared package or namespace, as written
    default_export: str = ""  # the name of the definition that `export default` or `module.exports =` gives


class Parsed(Struct, frozen=True):
    """The facts, and the stretches of text that only talk about the code. The stretches don't overlap."""

    outline: Outline = Outline()
    calls: tuple[Call, ...] = ()
    documentation: tuple[bytes, ...] = ()  # docstrings, and comments attached to a definition
    remarks: tuple[bytes, ...] = ()  # other comments, and the strings in logging or printing calls
