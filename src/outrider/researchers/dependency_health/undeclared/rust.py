"""Rust: a path whose first name is no dependency, and nothing that the crate itself defines or brings in."""

import re
from collections import defaultdict
from collections.abc import Iterator

from outrider.discover.inquiry import Code
from outrider.index.manifests.records import Manifest
from outrider.index.syntax import Tree, ancestors, line, marks_before, text
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared.common import UndeclaredImport, words

_BUILT_IN = words(
    "std core alloc proc_macro test crate self super bool char str f16 f32 f64 f128 "
    "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize"
)
_BUILT = re.compile(r"src/.*|build\.rs|(tests|examples|benches)/[^/]+")
# Read from the text, because macros such as `cfg_if!` hide items from the syntax tree.
_INTRODUCED = re.compile(r"\b(?:mod|as|struct|enum|type|macro_rules!)\s+(?:r#)?([a-z_]\w*)|\b(\w+)::([a-z_]\w*);")
_LIBRARY_NAME = re.compile(r"""^name\s*=\s*["']([\w-]+)""", re.MULTILINE)
_AFFIXES = re.compile(r"^(rust|lib|rs)[-_]?|[-_]?(rs|rust|lib|preview|\d+)$")


def missing(code: Code, inventory: Inventory) -> Iterator[UndeclaredImport]:
    crates = defaultdict(list)
    for path in code.paths("source", "test", "example", family="rust"):
        owner = next((manifest for manifest in inventory.above("crates.io", path) if not manifest.is_lock), None)
        if owner and owner.name:
            crates[owner.path].append(path)
    for manifest, paths in crates.items():
        yield from _in_crate(code, inventory, inventory.manifests[manifest], paths)


def _in_crate(code: Code, inventory: Inventory, crate: Manifest, paths: list[str]) -> Iterator[UndeclaredImport]:
    declared = {dependency.alias or dependency.name for dependency in crate.dependencies}
    # A library may be named otherwise than its package, which only its own manifest tells.
    for manifest in inventory.manifests.values():
        if manifest.ecosystem == "crates.io" and manifest.name in {*declared, crate.name}:
            declared.update(_LIBRARY_NAME.findall(inventory.read(manifest.path)))
    known = {_bare(crate) for crate in declared} | {_bare(_AFFIXES.sub("", crate)) for crate in declared}
    known |= {crate.rpartition("-")[2] for crate in declared if crate.count("-") == 1}  # a fork, such as `tiny-bip39`
    candidates = [
        (path, name, number)
        for path in paths
        if _BUILT.fullmatch(path.removeprefix(crate.folder).lstrip("/"))
        for name, number in _roots(code, path)
        if re.fullmatch(r"[a-z]\w*", name) and name not in _BUILT_IN and not name.startswith("rustc_")
        if _bare(name) not in known
    ]
    local = _local_names(code, paths) if candidates else set()
    for path, name, number in candidates:
        if name not in local and not _has_foreign_glob(code, path, name) and _is_plain(code.tree(path), name, number):
            yield UndeclaredImport(crate.path, name, name, path, number)


def _bare(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


def _roots(code: Code, path: str) -> Iterator[tuple[str, int]]:
    """The compiler catches most of these, so only the plainest count, in a file that is built."""
    is_root = re.search(r"(^|/)(lib|main|build)\.rs$|(^|/)(bin|tests|examples|benches)/[^/]+$", path)
    if not is_root and not code.graph.importer_count(path):
        return
    lines, imports = code.index.lines(path), code.index.outline(path).imports
    for imported in imports:
        name = imported.module.partition("::")[0]
        if re.match(rf"(pub )?(use {re.escape(name)}::|extern crate {re.escape(name)}\b)", lines[imported.line - 1]):
            yield name, imported.line
    # A glob may bring in a module of any name.
    for call in () if any(imported.name == "*" for imported in imports) else code.index.calls(path):
        name = call.receiver.partition("::")[0]
        if name[:1].islower() and f"{name}::" in re.findall(r"(?<![\w:.$])\w+::(?!<)", lines[call.line - 1]):
            yield name, call.line


def _local_names(code: Code, paths: list[str]) -> set[str]:
    names = {step.removesuffix(".rs") for path in paths for step in path.split("/")[-2:]}
    for path in paths:
        # `use anyhow::anyhow` brings in a macro, and still needs the crate.
        found = _INTRODUCED.findall(code.index.source(path))
        names.update(defined or used for defined, source, used in found if defined or source != used)
        names.update(
            imported.alias
            for imported in code.index.outline(path).imports
            if imported.name and imported.alias != imported.module
        )
    return names


def _has_foreign_glob(code: Code, path: str, name: str) -> bool:
    """`use other::*` may bring in a module of any name."""
    roots = {
        imported.module.partition("::")[0] for imported in code.index.outline(path).imports if imported.name == "*"
    }
    return bool(roots - {"std", "core", "crate", "super", "self", name})


def _is_plain(tree: Tree, name: str, number: int) -> bool:
    """Whether it is used on this line with no `#[cfg]` but `test` over it: other flags may come with other builds."""
    uses = (
        identifier
        for identifier in tree.find("identifier")
        if 0 <= line(identifier) - number < 2 and text(identifier) == name
    )
    if not (node := next(uses, None)):
        return False
    above = list(ancestors(node))
    is_in_macro = any(ancestor.type == "token_tree" for ancestor in above)
    marks = (text(mark) for ancestor in above for mark in marks_before(ancestor))
    return not is_in_macro and not any(re.match(r"#!?\[cfg\((?!test\))", mark) for mark in marks)
