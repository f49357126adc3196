"""Where an inventory shows drift, and what each case should converge on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from outrider.base.wording import counted
from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location
from outrider.researchers.rules import Rule
from outrider.researchers.style.records import Element, InlineStyle, Kind, Probe, StyleInventory, ValueUse
from outrider.researchers.style.scripts import LIBRARIES
from outrider.researchers.style.values import colour_distance, is_near

Placed = TypeVar("Placed", ValueUse, InlineStyle, Element)

_USERS, _THEMERS = "whoever looks at the app", "whoever changes its look next"
_LINT = "A lint rule (stylelint's declaration-strict-value, or the like) that allows only tokens for {}."
_NEAR_COLOUR = Rule(
    "near-duplicate-colour", "nicety", 0.85, _THEMERS,
    "No eye can tell the two apart, so one was meant for the other, and it stays behind when that changes.",
    _LINT.format("colours"),
)  # fmt: skip
_COPIED_TOKEN = Rule(
    "hard-coded-token",
    "nicety",
    0.6,
    _THEMERS,
    "The copy stays behind when the token changes.",
    _LINT.format("colours"),
)
_OFF_SCALE = Rule(
    "off-scale-value", "nicety", 0.55, _USERS,
    "It misses the app's own scale by a hair, so things that should line up do not.",
    _LINT.format("spacing, type, radii and shadows"),
)  # fmt: skip
_REPEATED_INLINE = Rule(
    "repeated-inline-style", "nicety", 0.6, _THEMERS,
    "The copies will drift apart, and no theme can reach them.",
    "A lint rule against fixed values in `style` (react/forbid-dom-props).",
)  # fmt: skip
_MIXED = Rule(
    "mixed-component-libraries", "nicety", 0.7, _USERS,
    "One control has two looks, and users download both libraries.",
    "A no-restricted-imports rule for the library that goes.", "medium",
)  # fmt: skip
_ONE_OFF = Rule(
    "one-off-component", "nicety", 0.5, _USERS,
    "It has a look of its own, and misses what the shared one gains.",
    "A react/forbid-elements rule outside the shared components.", "medium",
)  # fmt: skip

_USUAL, _RARE = 4, 2  # uses
_LEAST_COPIES, _LEAST_DECLARATIONS = 3, 3
_MOST_PLACES = 12
_BLACK_AND_WHITE = ("#000000", "#ffffff")
_SELECTORS = {
    "button": "button", "input": "input", "table": "table", "modal": "dialog, [role=dialog]", "card": "[class*=card i]",
}  # fmt: skip


class _Standard(NamedTuple):
    use: ValueUse  # a token's definition, or the first use of a usual value
    uses: int

    @property
    def name(self) -> str:
        return f"`{self.use.token or self.use.written}`"

    @property
    def described(self) -> str:
        if self.use.token:
            return f"the token {self.name}, which {self.use.path} sets to `{self.use.written}`"
        return f"{self.name}, which is used {self.uses} times, as in {self.use.path}"


def drift_in(inventory: StyleInventory) -> Iterator[Proposal]:
    for kind in ("colour", "spacing", "font-size", "radius", "shadow"):
        yield from _stray_values(inventory, kind)
    yield from _repeated_inline_styles(inventory)
    for role in _SELECTORS:
        elements = [element for element in inventory.elements if element.role == role]
        yield from (*_mixed_libraries(role, elements), *_one_offs(inventory, role, elements))


def _stray_values(inventory: StyleInventory, kind: Kind) -> Iterator[Proposal]:
    uses, literals = [use for use in inventory.uses if use.kind == kind], defaultdict[str, list[ValueUse]](list)
    for use in uses:
        if use.token:
            continue
        literals[use.value].append(use)
    tokens = [use for use in uses if use.token]
    steady = [use for use in tokens if use.token not in inventory.themed]
    standards = {value: _Standard(own[0], len(own)) for value, own in literals.items() if len(own) >= _USUAL}
    standards |= {use.value: _Standard(use, 0) for use in reversed(steady)}
    named = Counter(value for value, _ in {(use.value, use.token) for use in tokens})
    for value, own in literals.items():
        if kind == "colour" and value[:7] in _BLACK_AND_WHITE:
            continue
        if named[value]:  # with several tokens of that value, only its author knows which was meant
            same = standards.get(value)
            if kind == "colour" and named[value] == 1 and same and same.use.token and _can_use(own, same):
                yield _copied_token(own, same)
        elif near := [standard for standard in standards.values() if _strays_from(own, standard)]:
            yield _stray(
                own,
                min(
                    near, key=lambda standard: (not standard.use.token, _distance(own[0], standard.use), -standard.uses)
                ),
            )


def _strays_from(own: list[ValueUse], standard: _Standard) -> bool:
    kind, value, usual = own[0].kind, own[0].value, standard.use.value
    if value == usual or (kind == "colour" and usual[:7] in _BLACK_AND_WHITE):
        return False
    is_rare = len(own) <= _RARE and (standard.use.token or standard.uses >= _USUAL * len(own))
    is_outnumbered = kind == "colour" and (standard.use.token or standard.uses >= 2 * len(own))
    return bool(is_rare or is_outnumbered) and _can_use(own, standard) and is_near(kind, value, usual)


def _distance(one: ValueUse, other: ValueUse) -> float:
    if one.kind == "colour":
        return colour_distance(one.value, other.value)
    return 0 if one.kind == "shadow" else abs(float(one.value[:-2]) - float(other.value[:-2]))


def _can_use(own: list[ValueUse], standard: _Standard) -> bool:
    """A preprocessor's variable is only for its own kind of file."""
    suffix = standard.use.path.rpartition(".")[2]
    return not standard.use.token.startswith(("$", "@")) or all(use.path.endswith(suffix) for use in own)


def _stray(own: list[ValueUse], standard: _Standard) -> Proposal:
    first = own[0]
    distance = _distance(first, standard.use)
    gap = {"colour": f"ΔE {distance:.1f}", "shadow": "a hair"}.get(first.kind, f"{distance:.2g}px")
    title = f"Use {standard.name} for the {first.kind} `{first.written}`"
    detail = f"this {first.kind} is {gap} from {standard.described}. {_where(own)}"
    next_step = (
        f"Replace it with {standard.name}." if standard.use.token else f"Make a token of {standard.name} for both."
    )
    found = _finding(
        _NEAR_COLOUR if first.kind == "colour" else _OFF_SCALE, title, own, detail, next_step, first.written
    )
    return _seen_by(found, Probe(first.kind, first.value, must_go=True))


def _copied_token(own: list[ValueUse], standard: _Standard) -> Proposal:
    title = f"Use {standard.name} in place of its value, `{own[0].written}`"
    detail = f"this colour is a copy of {standard.described}. {_where(own)}"
    written = own[0].written if own[0].path != standard.use.path else ""
    found = _finding(_COPIED_TOKEN, title, own, detail, f"Replace it with {standard.name}.", written)
    return _seen_by(found, Probe("colour", own[0].value))


def _repeated_inline_styles(inventory: StyleInventory) -> Iterator[Proposal]:
    copies: defaultdict[tuple[str, ...], list[InlineStyle]] = defaultdict(list)
    for inline_style in inventory.inline_styles:
        copies[inline_style.declarations].append(inline_style)
    sheets = Counter(use.path for use in inventory.uses if use.path.endswith(("css", ".less")))
    home = next((path for path, _ in sheets.most_common(1)), "a shared stylesheet")
    for declarations, own in copies.items():
        if len(declarations) >= _LEAST_DECLARATIONS and len(own) >= _LEAST_COPIES:
            title = f"Make one class of the inline style {{{'; '.join(declarations)}}}"
            detail = f"the same inline style is written out {len(own)} times, and belongs in {home}. {_where(own)}"
            selector = "".join(
                f'[style*="{declaration.partition(":")[0].split("-")[0]}"]' for declaration in declarations
            )
            yield _seen_by(
                _finding(_REPEATED_INLINE, title, own, detail, f"Move it to {home}."), Probe(selector=selector)
            )


def _mixed_libraries(role: str, elements: list[Element]) -> Iterator[Proposal]:
    libraries = Counter(element.origin for element in elements if element.origin in LIBRARIES).most_common()
    for library, _ in libraries[1:]:
        main, count = libraries[0]
        own = [element for element in elements if element.origin == library]
        title = f"Take every {role} from {main}, and none from {library}"
        detail = f"this {role} is from {library}, while {main} gives {counted(count, role)}. {_where(own)}"
        found = _finding(_MIXED, title, own, detail, f"Use the {role} of {main}.", library)
        yield _seen_by(found, Probe(selector=f":is({_SELECTORS[role]}){LIBRARIES[library]}"))


def _one_offs(inventory: StyleInventory, role: str, elements: list[Element]) -> Iterator[Proposal]:
    """Only where the shared one is the habit. The shared components themselves are made of bare elements."""
    shared = [
        element for element in elements if element.origin and (element.origin != "own" or role in inventory.components)
    ]
    homes = set(inventory.components.values())
    own = [
        element
        for element in elements
        if not element.origin and element.is_styled and element.path not in homes and role not in element.path.lower()
    ]
    if own and len(shared) >= max(2, len(own)):
        (origin, tag), _ = Counter((element.origin, element.tag) for element in shared).most_common(1)[0]
        home = inventory.components[role] if origin == "own" else origin
        title = f"Use `{tag}` of {home} for the one-off {role}{'s' if len(own) > 1 else ''}"
        detail = f"this {role} is styled by hand, while `{tag}` of {home} is used {len(shared)} times. {_where(own)}"
        found = _finding(_ONE_OFF, title, own, detail, f"Use `{tag}`, with a variant if it needs one.")
        yield _seen_by(
            found, Probe(selector=", ".join(sorted({element.tag + element.marks for element in own if element.marks})))
        )


def _finding(rule: Rule, title: str, own: Sequence[Placed], detail: str, next_step: str, needle: str = "") -> Proposal:
    places = list(dict.fromkeys(Location(occurrence.path, occurrence.line) for occurrence in own))[:_MOST_PLACES]
    check = GapCheck("present", needle, own[0].path) if needle else None
    return rule.finding(title, places, detail, next_step, check, [title])


def _seen_by(proposal: Proposal, probe: Probe) -> Proposal:
    return replace(proposal, extra={"probe": msgspec.to_builtins(probe)})


def _where(own: Sequence[Placed]) -> str:
    paths = list(dict.fromkeys(occurrence.path for occurrence in own))
    more = f" and {counted(len(paths) - 6, 'other file')}" * (len(paths) > 6)
    return f"It occurs {len(own)} times, in {', '.join(paths[:6])}{more}." if len(own) > 1 else ""
