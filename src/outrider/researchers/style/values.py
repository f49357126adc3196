"""The colours, lengths and shadows in a declaration, each in one spelling, and how far apart two are."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import tinycss2
from coloraide import Color

from outrider.researchers.style.records import Declaration, Kind

_PIXELS = {"px": 1, "rem": 16}
_COLOUR_FUNCTIONS = ("rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch", "color")
_COLOURED = re.compile(r"color$|^(background|border|outline|fill|stroke|text-decoration)")
_BY_PROPERTY: dict[Kind, str] = {
    "spacing": r"^(margin|padding)|gap$",
    "radius": r"radius$",
    "font-size": r"^font-size$",
    "font": r"^font-family$",
    "shadow": r"^box-shadow$",
}
_BY_TOKEN: dict[Kind, str] = {
    "shadow": r"shadow(?!.?color)|elevation",
    "radius": r"radi[ui]|rounded",
    "font-size": r"font.?size|text-(?:\d?x?[slm]\b|base|lg|md|sm|xs|\d?xl)",
    "font": r"font.?family|font-(?:sans|serif|mono)",
    "spacing": r"spac(?:e|ing)|gap|gutter",
}
_NUMBER = re.compile(r"-?\d*\.?\d+")


def values_in(declaration: Declaration) -> Iterator[tuple[Kind, str, str]]:
    """Each with its kind, its one spelling, and as it is written. What refers to a token is no value."""
    table, name = _BY_TOKEN if declaration.is_token else _BY_PROPERTY, declaration.name.lower()
    kind = next((kind for kind, pattern in table.items() if re.search(pattern, name)), None)
    tokens = [
        token
        for token in tinycss2.parse_component_value_list(declaration.value)
        if token.type not in ("whitespace", "error")
    ]
    if kind in ("shadow", "font") and re.search("[$@]", declaration.value):
        return
    if declaration.is_token and len(tokens) == 1 and (colour := _colour(tokens[0].serialize())):
        yield "colour", colour, declaration.value
    elif kind in ("shadow", "font"):
        if len(tokens) > (kind == "shadow") and not re.search(r"var\(|^(inherit|initial|unset)$", declaration.value):
            yield kind, _one_spelling(tokens), declaration.value
    elif kind and not (declaration.is_token and len(tokens) > 1):
        for token in tokens:
            if token.type == "dimension" and token.lower_unit in _PIXELS and token.value > 0:
                yield kind, f"{round(token.value * _PIXELS[token.lower_unit], 2):g}px", token.serialize()
    elif not declaration.is_token and _COLOURED.search(name):
        for before, token in zip([None, *tokens], tokens, strict=False):
            is_function = token.type == "function" and token.lower_name in _COLOUR_FUNCTIONS
            is_colour = is_function or token.type in ("hash", "ident")
            if is_colour and before != "$" and (colour := _colour(token.serialize())):
                yield "colour", colour, token.serialize()


@cache
def _colour(written: str) -> str:
    """As `#rrggbb` or `#rrggbbaa`; "" if it is none."""
    found = Color.match(written, fullmatch=True)
    return found.color.convert("srgb").to_string(hex=True) if found and found.color.alpha() else ""


def _one_spelling(tokens: list[Any]) -> str:
    words = (token.serialize() for token in tokens)
    return " ".join(
        "0" if word.lower() == "0px" else _colour(word) or re.sub("[\"']", "", word.lower()) for word in words
    )


@cache
def _lab(colour: str) -> Color:
    return Color(colour).convert("lab-d65")


def colour_distance(one: str, other: str) -> float:
    """CIEDE2000, in which 1 is about the least that an eye can tell. Other opacity is another colour."""
    first, second = _lab(one), _lab(other)
    if one[7:] != other[7:] or abs(first[0] - second[0]) > 10:
        return 100
    return first.delta_e(second, method="2000")


def is_grey(colour: str) -> bool:
    return abs(complex(*_lab(colour)[1:3])) < 8


def is_near(kind: Kind, one: str, other: str) -> bool:
    """So close that no one can have meant the difference. Neighbouring greys are often meant."""
    if kind == "colour":
        return colour_distance(one, other) < (1 if is_grey(one) else 2)
    if kind == "shadow":
        pairs = list(zip(one.split(), other.split(), strict=False))
        return len(one.split()) == len(other.split()) and all(_is_near_part(*pair) for pair in pairs)
    if kind == "font":
        return False
    first, second = (float(length.removesuffix("px")) for length in (one, other))
    return min(first, second) >= 4 and abs(first - second) <= 1


def _is_near_part(one: str, other: str) -> bool:
    if one.startswith("#") and other.startswith("#"):
        alphas = [int(colour[7:] or "ff", 16) for colour in (one, other)]
        return colour_distance(one[:7], other[:7]) < 2 and abs(alphas[0] - alphas[1]) <= 8
    numbers = [_NUMBER.fullmatch(length.removesuffix("px")) for length in (one, other)]
    return abs(float(numbers[0][0]) - float(numbers[1][0])) <= 1 if numbers[0] and numbers[1] else one == other
