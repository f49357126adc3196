"""The look in JavaScript and JSX: inline styles, styled templates, Tailwind values, themes, elements."""

import json
import re
from collections.abc import Iterator

from tree_sitter import Node

from outrider.index.syntax import Tree, ancestors, field, line, parts, text
from outrider.researchers.style import stylesheets
from outrider.researchers.style.records import Declaration, Element, InlineStyle

ROLES = {
    "Button": "button", "Input": "input", "TextField": "input", "TextInput": "input", "Card": "card",
    "Modal": "modal", "Dialog": "modal", "Table": "table",
}  # fmt: skip
# How each library's class names begin, if they have a prefix.
_PREFIXES = {
    "@mui/material": "Mui", "@material-ui/core": "Mui", "@mui/joy": "Mui", "antd": "ant-", "reactstrap": "",
    "@chakra-ui/react": "chakra-", "@mantine/core": "mantine-", "react-bootstrap": "", "semantic-ui-react": "ui ",
    "@blueprintjs/core": "bp", "@fluentui/react": "ms-", "@fluentui/react-components": "fui-", "primereact": "p-",
    "@carbon/react": "cds--", "@nextui-org/react": "", "@heroui/react": "", "@shopify/polaris": "Polaris-",
    "grommet": "Styled", "evergreen-ui": "ub-", "@radix-ui/themes": "rt-", "@primer/react": "prc-", "rsuite": "rs-",
}  # fmt: skip
LIBRARIES = {name: f'[class*="{prefix}"]' if prefix else "" for name, prefix in _PREFIXES.items()}

_BARE = {"button": "button", "input": "input", "dialog": "modal", "table": "table"}
_NO_TEXT_FIELD = ("hidden", "checkbox", "radio", "file", "range", "color", "submit")
_STYLED = re.compile(r"(?:styled\b|css$|createGlobalStyle$)")
_ARBITRARY = re.compile(r"(?<![\w-])([a-z]+)(?:-[a-z]{1,2})?-\[([^\]\s]+)\]")
_TAILWIND = {
    **dict.fromkeys(("bg", "text", "border", "ring", "fill", "stroke", "outline", "from", "via", "to"), "color"),
    **dict.fromkeys((f"{box}{side}" for box in "pm" for side in ("", *"xytrblse")), "padding"),
    "gap": "gap",
    "space": "gap",
    "rounded": "border-radius",
    "shadow": "box-shadow",
}
_IN_PIXELS = re.compile(r"margin|padding|gap|radius|font-size|width|height")


def declarations(tree: Tree, is_theme: bool) -> Iterator[Declaration]:
    for attribute in tree.find("jsx_attribute"):
        name = text(attribute.children[0])
        for pair in tree.find("pair", within=attribute) if name in ("style", "sx") else ():
            yield from _pair(pair, in_pixels=name == "style")  # in `sx`, a number is a step of the theme's scale
    for node in tree.find("string", "template_string"):
        call = node.parent
        if call and call.type == "call_expression" and _STYLED.match(text(field(call, "function"))):
            yield from stylesheets.declarations(_without_substitutions(node), line(node))
        elif "-[" in text(node):
            yield from tailwind_values(text(node), line(node))
    for pair in tree.find("pair") if is_theme else ():
        if (value := field(pair, "value")) and value.type == "string":
            yield Declaration(_token_name(pair), _string(value), line(pair), is_token=True, is_shared=True)


def tailwind_values(classes: str, first_line: int) -> Iterator[Declaration]:
    """Those in brackets, which bypass its theme."""
    for found in _ARBITRARY.finditer(classes):
        name = "font-size" if found[1] == "text" and found[2][0] in "0123456789." else _TAILWIND.get(found[1])
        if name:
            yield Declaration(name, found[2].replace("_", " "), first_line + classes.count("\n", 0, found.start()))


def inline_styles(tree: Tree) -> Iterator[InlineStyle]:
    for attribute in tree.find("jsx_attribute"):
        literal = next(iter(parts(attribute.children[-1])), None)
        if text(attribute.children[0]) == "style" and literal and literal.type == "object":
            fixed = [found for node in parts(literal) if node.type == "pair" for found in _pair(node, True)]
            is_computed = len(fixed) != len(parts(literal))
            whole = [] if is_computed else sorted(f"{declaration.name}: {declaration.value}" for declaration in fixed)
            yield InlineStyle(tuple(whole), tree.path, line(attribute))


def elements(tree: Tree) -> Iterator[Element]:
    imported = dict(_imports(tree))
    for node in tree.find("jsx_opening_element", "jsx_self_closing_element"):
        tag = text(field(node, "name"))
        given = {
            text(part.children[0]): _string(part.children[-1]) for part in parts(node) if part.type == "jsx_attribute"
        }
        name, origin = imported.get(tag, ("", ""))
        if role := ROLES.get(name) or _bare_role(tag, given):
            is_styled = bool(given.keys() & {"style", "className", "class"})
            yield Element(role, tag, origin, is_styled, tree.path, line(node), _marks(given))


def _marks(given: dict[str, str]) -> str:
    classes = given.get("className") or given.get("class", "")
    if scoped := re.fullmatch(r"\{\w+\.(\w+)\}", classes):  # a CSS module's class keeps its name, among other letters
        return f"[class*={json.dumps(scoped[1])}]"
    if classes.split() and not classes.startswith("{"):
        return "".join(f"[class~={json.dumps(name, ensure_ascii=False)}]" for name in classes.split())
    return "[style]" if "style" in given else ""


def _bare_role(tag: str, given: dict[str, str]) -> str:
    if tag == "input" and given.get("type") in _NO_TEXT_FIELD:
        return ""
    if tag in ("div", "section", "article"):
        is_card = re.search(r"(?i)(?<![\w-])card(?![\w-])", given.get("className", ""))
        return "modal" if "aria-modal" in given else "card" if is_card else ""
    return _BARE.get(tag, "")


def _imports(tree: Tree) -> Iterator[tuple[str, tuple[str, str]]]:
    """By its local name, what a component is called and whose it is."""
    for statement in tree.find("import_statement"):
        source = _string(field(statement, "source"))
        library = next((known for known in LIBRARIES if f"{source}/".startswith(f"{known}/")), "")
        is_own = re.match(r"[.~#]|@/|(src|app|components?|ui)/", source)
        origin = library or ("own" if is_own else "/".join(source.split("/")[: 1 + source.startswith("@")]))
        for node in tree.find("import_specifier", within=statement):
            yield text(field(node, "alias") or field(node, "name")), (text(field(node, "name")), origin)
        for node in (part for clause in parts(statement)[:1] for part in parts(clause) if part.type == "identifier"):
            last = source.rpartition("/")[2].partition(".")[0]
            yield text(node), (last if last in ROLES else text(node), origin)


def _pair(pair: Node, in_pixels: bool) -> Iterator[Declaration]:
    name = re.sub(r"[A-Z]", lambda letter: f"-{letter[0].lower()}", _string(field(pair, "key")))
    if (value := field(pair, "value")) and value.type in ("string", "number"):
        is_length = value.type == "number" and in_pixels and _IN_PIXELS.search(name) and name != "line-height"
        unit = "px" if is_length else ""
        yield Declaration(name, _string(value) + unit, line(pair))


def _token_name(pair: Node) -> str:
    holders = [node for node in (pair, *ancestors(pair)) if node.type in ("pair", "variable_declarator")]
    return ".".join(_string(field(holder, "key") or field(holder, "name")) for holder in reversed(holders))


def _string(node: Node | None) -> str:
    return text(node)[1:-1] if node and node.type == "string" else text(node)


def _without_substitutions(template: Node) -> str:
    """Each becomes a variable, or nothing where it stands for whole statements. Lines keep their numbers."""
    pieces: list[str] = []
    for child in template.named_children:
        is_value = re.search(r":[^;{}]*$", "".join(pieces)[-200:])
        stand_in = ("$x" if is_value else "") + "\n" * text(child).count("\n")
        pieces.append(stand_in if child.type == "template_substitution" else text(child))
    return "".join(pieces)
