"""Rust's module tree, as the layout of files gives it."""

from collections.abc import Container

from outrider.index.imports.paths import child, folder_of, name_of

KEYWORDS = ("crate", "self", "super")

_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")
_TARGET_FOLDERS = ("bin", "tests", "examples", "benches")  # each file directly in one is a crate


def submodule_files(path: str, name: str) -> list[str]:
    """Where the file's `mod name;` may lie."""
    owns_folder = name_of(path) in (*_FOLDER_OWNERS, "build.rs")
    folders = [folder_of(path)] if owns_folder else [path.removesuffix(".rs")]
    if name_of(folder_of(path)) in _TARGET_FOLDERS:
        folders.append(folder_of(path))
    return [child(folder, name + ending) for folder in folders for ending in (".rs", "/mod.rs")]


def parent_module(path: str, files: Container[str]) -> str | None:
    if name_of(path) in ("lib.rs", "main.rs"):
        return None
    folder = folder_of(folder_of(path) if name_of(path) == "mod.rs" else path)
    candidates = (*(child(folder, name) for name in _FOLDER_OWNERS), *([f"{folder}.rs"] if folder else []))
    return next((candidate for candidate in candidates if candidate in files and candidate != path), None)


def crate_root(path: str, files: Container[str]) -> str:
    while parent := parent_module(path, files):
        path = parent
    return path
