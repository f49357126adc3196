"""Taking stock of a front end's look."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from outrider.discover.inquiry import Code
from outrider.index.imports.paths import folder_of, name_of
from outrider.researchers.style import scripts, stylesheets
from outrider.researchers.style.records import Declaration, StyleInventory, ValueUse
from outrider.researchers.style.values import values_in

_FRAMEWORK = re.compile(
    r'"(react|react-dom|next|vue|nuxt|svelte|preact|solid-js|lit|astro|@angular/core|tailwindcss|styled-components'
    r'|storybook|@storybook/[\w-]+|@playwright/test)"\s*:'
)
_FRONT_END_FILE = re.compile(
    r"\.([jt]sx|vue|svelte|astro|module\.s?css|stories\.\w+)$|(^|/)((tailwind|playwright)\.config\.\w+|\.storybook/.*"
    r"|(design-)?tokens\.(s?css|json))$"
)
_ONE_LOOK = re.compile(
    r"(?i)\b(unif\w+|consistent|normali[sz]\w+|harmoni[sz]\w+|coherent)\b.{0,40}\b(look|styl\w+|ui|design|colou?rs?|theme)"
    r"|\blook and feel\b|\bdesign (system|tokens)\b|\b(look|styl\w+|ui)\b.{0,20}\b(consistent|uniform)"
)
_THEME = re.compile(r"(?i)(^|/)_?(tailwind\.config|(design-)?tokens|theme|variables|vars|colou?rs|palette)(\.\w+)+$")
# Pictures, and documents that can't load the app's stylesheets.
_NOT_THE_APP = re.compile(r"(?i)(^|/)(public|icons?|logos?|e?mails?)(/|\.\w+$)|(icon|logo)s?\.\w+$|\.(min|stories)\.")
_SHEETS, _WITH_BLOCKS = (".css", ".scss", ".less", ".pcss"), (".vue", ".svelte", ".astro")
_SCRIPTS = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs")


def has_front_end(code: Code) -> bool:
    paths = [path for path in code.index.files if code.role(path) in ("source", "config")]
    manifests = (code.index.source(path) for path in paths if name_of(path) == "package.json")
    return any(map(_FRONT_END_FILE.search, paths)) or any(map(_FRAMEWORK.search, manifests))


def asks_for_one_look(prompt: str) -> bool:
    return bool(_ONE_LOOK.search(prompt))


def take_stock(code: Code) -> list[StyleInventory]:
    """One for each package that has a look."""
    packages = {"", *(folder_of(path) for path in code.index.files if name_of(path) == "package.json")}
    own: defaultdict[str, list[str]] = defaultdict(list)
    for path in code.index.files:
        is_read = code.role(path) == "source" or (code.role(path) == "config" and _THEME.search(path))
        if is_read and path.endswith(_SHEETS + _WITH_BLOCKS + _SCRIPTS) and not _NOT_THE_APP.search(path):
            own[
                max((package for package in packages if not package or path.startswith(f"{package}/")), key=len)
            ].append(path)
    found = (_inventory(code, folder, paths) for folder, paths in sorted(own.items()))
    return [inventory for inventory in found if inventory.uses or inventory.inline_styles or inventory.elements]


def _inventory(code: Code, folder: str, paths: list[str]) -> StyleInventory:
    found, values = StyleInventory(folder), defaultdict[str, set[str]](set)
    for path in paths:
        try:
            declared = list(_declarations(code, path, found))
        except RecursionError:  # nested deeper than anyone writes
            continue
        found.uses += _uses(path, declared)
        for declaration in declared:
            if not declaration.is_token:
                continue
            values[declaration.name].add(declaration.value.lower())
        stem = name_of(folder_of(path) if name_of(path).startswith("index.") else path).partition(".")[0]
        if path.endswith((".jsx", ".tsx", ".js")) and (role := scripts.ROLES.get(stem[:1].upper() + stem[1:])):
            found.components.setdefault(role, path)
    found.themed = {name for name, own in values.items() if len(own) > 1}
    return found


def _declarations(code: Code, path: str, found: StyleInventory) -> Iterator[Declaration]:
    source, is_theme = code.index.source(path), bool(_THEME.search(path))
    if path.endswith(_SHEETS):
        yield from stylesheets.declarations(source, is_theme=is_theme)
    elif path.endswith(_WITH_BLOCKS):
        yield from (*stylesheets.in_style_blocks(source), *scripts.tailwind_values(source, 1))
    elif code.index.files[path].language and (is_theme or re.search(r"</|/>|styled|css`|-\[", source)):
        yield from scripts.declarations(tree := code.tree(path), is_theme)
        found.inline_styles += scripts.inline_styles(tree)
        found.elements += scripts.elements(tree)


def _uses(path: str, declared: Iterable[Declaration]) -> Iterator[ValueUse]:
    """A token of one component is neither a standard nor a stray."""
    for declaration in declared:
        if declaration.is_shared or not declaration.is_token:
            token = declaration.name if declaration.is_token else ""
            yield from (
                ValueUse(kind, value, written, path, declaration.line, token)
                for kind, value, written in values_in(declaration)
            )
