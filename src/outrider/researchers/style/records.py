"""What an inventory holds."""

from typing import Literal

from msgspec import Struct

Kind = Literal["colour", "spacing", "font-size", "font", "shadow", "radius"]


class Declaration(Struct, frozen=True):
    name: str  # a CSS property, or a token as it is referred to
    value: str
    line: int
    is_token: bool = False
    is_shared: bool = False  # a token that the whole app can use


class ValueUse(Struct, frozen=True):
    kind: Kind
    value: str  # the same however it is spelt
    written: str
    path: str
    line: int
    token: str = ""  # that it defines


class InlineStyle(Struct, frozen=True):
    declarations: tuple[str, ...]  # sorted; empty if a value is computed
    path: str
    line: int


class Element(Struct, frozen=True):
    """A button, input, card, modal or table."""

    role: str
    tag: str
    origin: str  # the library that it comes from, "own" for the app's component, and "" for a bare element
    is_styled: bool
    path: str
    line: int
    marks: str = ""  # a selector for its fixed classes and inline style, by which a page shows it


class StyleInventory(Struct):
    """Of one package, since a token or a component of another may be out of reach."""

    folder: str
    uses: list[ValueUse] = []
    themed: set[str] = set()  # tokens that have another value somewhere
    inline_styles: list[InlineStyle] = []
    elements: list[Element] = []
    components: dict[str, str] = {}  # the file of the app's own, by role


class Probe(Struct, frozen=True, omit_defaults=True):
    """How a finding is seen on a page: by a computed value of its kind, or by a selector."""

    kind: str = ""
    value: str = ""
    selector: str = ""
    must_go: bool = False  # once it is fixed, no element matches
