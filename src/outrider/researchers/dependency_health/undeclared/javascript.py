"""JavaScript and TypeScript: a bare specifier, loaded as the module starts, that no `package.json` above declares."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from outrider.discover.inquiry import Code
from outrider.index.imports.paths import folder_of, folders_above
from outrider.index.syntax import Tree, ancestors, parts, text
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared.common import UndeclaredImport, is_aside, unresolved, words

_NODE = words(
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain "
    "events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl "
    "stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib"
)
# What a runtime, an editor or a framework's bundler supplies, by name or by scope.
_HOSTED = words(
    "bun deno vscode electron atom k6 meteor pnpapi server-only client-only @theme @theme-original @site @generated "
    "@docusaurus @ember @glimmer @internal @std @wordpress"
)
_BROUGHT_BY = {"nuxt": "vue vue-router h3 ofetch", "vitepress": "vue", "next": "styled-jsx", "gatsby": "@reach/router"}
_PACKAGE = re.compile(r"((?:@[a-z0-9][\w.-]*/)?[a-z0-9][a-z0-9_.-]*)(?:/[^:!?]*)?")
_NOT_SHIPPED = re.compile(
    r"\.(d\.[cm]?ts|(stories|story|bench|cy|e2e|conf|setup|test-d)\.\w+)$"
    r"|(?i:(gulp|grunt)file)|(^|/)(jest|vitest)\."
)
_ALIASING = re.compile(r"([jt]sconfig.*|deno|import[-_]?map)\.jsonc?|.*(\.config|webpack).*\.[cm]?[jt]s|\.babelrc.*")
_CONDITIONAL = re.compile(r"try_|if_|function|method_|ternary|binary_|switch_|ambient_|type_")


def missing(code: Code, inventory: Inventory) -> Iterator[UndeclaredImport]:
    own = {manifest.name for manifest in inventory.manifests.values() if manifest.ecosystem == "npm"}
    local = {
        re.sub(r"\.[cm]?[jt]sx?$", "", place) for path in inventory.paths for place in (path, *folders_above(path))
    }
    configs = [path for path in code.index.files if _ALIASING.fullmatch(path.rpartition("/")[2])]
    configs += [path for path in code.index.containing("importmap") if path.endswith(".html")]
    ambient = "\n".join(code.index.source(path) for path in code.index.files if path.endswith(".d.ts"))
    own.update(re.findall(r"""declare module ["']([^"']+)""", ambient))

    @cache
    def available(manifest: str) -> set[str]:
        above = inventory.above("npm", manifest)
        names = {
            dependency.alias or dependency.name for one in above if not one.is_lock for dependency in one.dependencies
        }
        names |= {word for name in names for word in _BROUGHT_BY.get(name, "").split()}
        return names | inventory.reached(above)

    def is_alias(name: str, path: str) -> bool:
        """A bundler may resolve from any folder above, or be told the name."""
        folders = set(folders_above(path))
        if any(f"{folder}/{name}".lstrip("/") in local for folder in folders - {folder_of(path)}):
            return True
        # A plugin may make up the module, or a build leave it to whoever loads the result.
        spelled = re.compile(
            rf"""(?<!from )(?<!import )(?<!require\()(?<!import\()(?<!mock\()["'`]/?{re.escape(name)}["'`]"""
        )
        naming = (file for file in code.index.containing(name) if code.index.files[file].language)
        if any(code.role(file) in ("source", "config") and spelled.search(code.index.source(file)) for file in naming):
            return True
        key = re.compile(rf"""(?<![\w/@-])(?:{re.escape(name)}|{re.escape(name.partition("/")[0])})/?\*?["']?\s*:""")
        return any(key.search(code.index.source(config)) for config in configs if folder_of(config) in folders)

    for path in code.paths("source", family="javascript"):
        owner = next((manifest for manifest in inventory.above("npm", path) if not manifest.is_lock), None)
        if not owner or is_aside(path, owner.folder) or _NOT_SHIPPED.search(path):
            continue
        for imported in unresolved(code.index, path):
            if not (found := _PACKAGE.fullmatch(imported.module)):
                continue
            name, known = found[1], available(owner.path)
            if name in _NODE or name in own or name in known or name.partition("/")[0] in _HOSTED:
                continue
            if not is_alias(name, path) and _is_loaded_at_start(code.tree(path), imported.module):
                yield UndeclaredImport(owner.path, name, imported.module, path, imported.line)


def _is_loaded_at_start(tree: Tree, module: str) -> bool:
    for node in (string for string in tree.find("string") if text(string)[1:-1] == module):
        above = list(ancestors(node))
        if above[0].type in ("import_statement", "export_statement", "import_require_clause"):
            if above[1].type != "ambient_declaration" and not _only_types(tree, above[0]):
                return True
        elif (
            above[0].type == "arguments"
            and text(parts(above[1])[0]) == "require"
            and not any(_CONDITIONAL.search(ancestor.type) for ancestor in above)
        ):
            return True
    return False


def _only_types(tree: Tree, statement: Node) -> bool:
    """TypeScript also drops an import without `type` whose names are used as types alone."""
    names = tree.find("import_specifier", "export_specifier", within=statement)
    clause = next((node for node in parts(statement) if node.type == "import_clause"), None)
    only_named = all(node.type == "named_imports" for node in parts(clause))
    if any(child.type == "type" for child in statement.children):
        return True
    if names and only_named and all(text(name).startswith("type ") for name in names):
        return True
    bound = {text(node) for node in tree.find("identifier", within=statement)}
    uses = (node for node in tree.find("identifier", "type_identifier") if node.start_byte > statement.end_byte)
    kinds = [(use.type, use.parent.type) for use in uses if use.parent and text(use) in bound]
    return bool(kinds) and all(
        kind == "type_identifier" or around == "nested_type_identifier" for kind, around in kinds
    )
