"""The aliases that JavaScript's frameworks and bundlers give to folders, by convention or in their configuration."""

from collections.abc import Iterator

from outrider.base.patterns import lazy
from outrider.index.imports.paths import child, join
from outrider.index.imports.project import Project

# By the stem of the configuration file. Of several folders, the first that has the imported file counts.
_CONVENTIONS: dict[str, dict[str, list[str]]] = {
    "svelte.config": {"$lib": ["src/lib"]},
    "nuxt.config": {"~": ["app", "src", ""], "@": ["app", "src", ""], "~~": [""], "@@": [""], "#shared": ["shared"]},
    "vue.config": {"@": ["src"]},
    "quasar.config": {"app": [""], "src": ["src"], "components": ["src/components"], "stores": ["src/stores"]},
    "docusaurus.config": {"@site": [""]},
    "wxt.config": {"~": ["src", ""], "@": ["src", ""], "~~": [""], "@@": [""]},
    **{f"{tool}.config": {} for tool in ("vite", "vitest", "electron.vite", "astro", "next", "webpack", "rspack")},
    **{f"{tool}.config": {} for tool in ("rsbuild", "rollup", "craco", "babel")},
}
# Frameworks that need no configuration file.
_BY_DEPENDENCY = {"@sveltejs/kit": "svelte.config", "nuxt": "nuxt.config", "@vue/cli-service": "vue.config"}
_ENDINGS = (".js", ".ts", ".mjs", ".mts", ".cjs")

_TOKEN = lazy(r"""//.*|/\*(?s:.*?)\*/|"[^"\n]*"|'[^'\n]*'|`[^`]*`|[\w$]+|[][(){},:=]""")
_QUOTES = "\"'`"
_INTERPOLATION = lazy(r"\$\{[^}]*\}")


def folder_aliases(project: Project, folder: str, dependencies: set[str]) -> dict[str, list[str]]:
    """What each alias may stand for in the package at `folder`."""
    configs = {stem: project.first(child(folder, stem + ending) for ending in _ENDINGS) for stem in _CONVENTIONS}
    stems = [stem for stem in configs if configs[stem]]
    stems += [stem for dependency, stem in _BY_DEPENDENCY.items() if dependency in dependencies]
    declared = [alias for config in configs.values() if config for alias in declared_aliases(project.read(config))]
    conventional = [(name, place) for stem in stems for name, places in _CONVENTIONS[stem].items() for place in places]
    aliases: dict[str, list[str]] = {}
    for name, place in (*declared, *conventional):
        aliases.setdefault(name, []).append(join(folder, place))
    return aliases


def declared_aliases(config: str) -> Iterator[tuple[str, str]]:
    """The entries of every `alias: {…}` and `alias: [{find, replacement}]`. The code is read, and never run."""
    tokens = [token for token in _TOKEN.findall(config) if not token.startswith("/")]
    for at, token in enumerate(tokens):
        if token.strip(_QUOTES) != "alias" or tokens[at + 1 : at + 2] not in ([":"], ["="]):
            continue
        if tokens[at + 2 : at + 3] == ["{"]:
            entries = list(_entries(tokens[at + 2 :]).items())
        else:
            rules = map(_entries, _items(tokens[at + 2 :])) if tokens[at + 2 : at + 3] == ["["] else ()
            entries = [(_path(rule.get("find", [])), rule.get("replacement", [])) for rule in rules]
        for name, value in entries:
            is_known = bool(_path(value)) or value == ["__dirname"]
            if is_known and (name := name.removesuffix("*").rstrip("/$")):
                yield name, _path(value).removesuffix("*").strip("/")


def _items(tokens: list[str]) -> Iterator[list[str]]:
    """What stands between the commas of the bracket that the tokens begin with."""
    depth, start = 0, 1
    for at, token in enumerate(tokens):
        depth += (token in "([{") - (token in ")]}")
        if depth <= 0 or (depth == 1 and token == ","):
            yield tokens[start:at]
            start = at + 1
        if depth <= 0:
            return


def _entries(tokens: list[str]) -> dict[str, list[str]]:
    return {item[0].strip(_QUOTES): item[2:] for item in _items(tokens) if item[1:2] == [":"]}


def _path(tokens: list[str]) -> str:
    """The strings in an expression such as `path.resolve(__dirname, "src")`, as one path."""
    return "/".join(_INTERPOLATION.sub("", token[1:-1]) for token in tokens if token[0] in _QUOTES)
