"""What still refers to a definition or a file in the tree after a change. A comment or a changelog does not."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tree_sitter import Node

from outrider.index.disk_files import ROUND_SPEC
from outrider.index.facts import Definition, Import
from outrider.index.imports.paths import folder_of, name_of, stem_of
from outrider.index.roles import role
from outrider.index.syntax import FUNCTIONS, ancestors, enclosing, line, text
from outrider.index.words import parts
from outrider.proof.documents import is_changelog
from outrider.proof.removing.cuts import Code, only_imports
from outrider.proof.removing.losses import Gone
from outrider.workbench.objects import Objects

_WITH_MODULES = ("python", "javascript")  # a file sees only the names that it imports
_NAMED_BY_THEIR_FOLDER = ("__init__", "index", "mod")
_RECEIVER = re.compile(rb"([\w$]*)\s*(?:\?\.|(?<!\.)\.|::|->)\s*$")


class Remains:
    def __init__(self, objects: Objects, tree: str, gone: list[Gone]) -> None:
        self._objects, self._tree, self._gone = objects, tree, gone
        self._paths = objects.paths(tree)
        self.code: Callable[[str], Code | None] = cache(self._code)
        self._files_with: Callable[..., list[str]] = cache(self._search)

    def code_with(self, *words: str) -> list[Code]:
        return list(filter(None, map(self.code, self._files_with(*words))))

    def definitions(self, name: str) -> list[tuple[Code, Definition]]:
        return [
            (code, found) for code in self.code_with(name) for found in code.outline.definitions if found.name == name
        ]

    def has_lost(self, path: str, name: str) -> bool:
        """From the folder of that path, or with "" from any."""
        lost = (gone for gone in self._gone if gone.definition.name == name)
        return any(not path or folder_of(gone.code.path) == folder_of(path) for gone in lost)

    def references(self, gone: Gone) -> Iterator[str]:
        """Each as PATH:LINE."""
        name = gone.definition.name
        is_local = enclosing(gone.node, *FUNCTIONS)
        for path in [gone.code.path] if is_local else self._files_with(name):
            if (code := self.code(path)) and code.family == gone.code.family:
                leaves = (leaf for leaf in code.leaves if name in text(leaf))
                yield from (f"{path}:{line(leaf)}" for leaf in leaves if self._refers(gone, code, leaf))
            else:
                yield from self._matches(path, self._spellings(gone, is_a_page=role(path) == "docs"))

    def references_to_file(self, path: str) -> Iterator[str]:
        """By its path, by its name unless another file has that too, or as a module."""
        is_package = stem_of(path) in _NAMED_BY_THEIR_FOLDER
        whole = folder_of(path) if is_package else re.sub(r"(?<=\w)\.\w+$", "", path)
        module, folder = name_of(whole), name_of(folder_of(whole))
        namesakes = [other for other in self._paths if module in (stem_of(other), *other.split("/")[:-1])]
        forms = [re.escape(path), *([rf"{re.escape(folder)}[./]{re.escape(module)}"] if folder else [])]
        if all(name_of(other) != name_of(path) for other in self._paths):
            forms.append(re.escape(name_of(path)))
        if not namesakes:
            forms.append(
                rf"""{re.escape(module)}:\w+|-m {re.escape(module)}|import_module\(["']\.?{re.escape(module)}"""
            )
        for other in self._files_with(module or name_of(path), name_of(path)):
            yield from self._matches(other, re.compile(rf"(?<![\w-])(?:{'|'.join(forms)})(?![\w-])"))
            for found in code.outline.imports if (code := self.code(other)) else ():
                is_near = folder_of(other) == folder_of(whole) and (not folder or found.module.startswith("."))
                is_its = not namesakes or is_near or folder in steps_of(found)
                if module in steps_of(found) and is_its and not path.endswith(".go"):
                    yield f"{other}:{found.line}"

    def _refers(self, gone: Gone, code: Code, leaf: Node) -> bool:
        name, owner, is_home = gone.definition.name, gone.definition.owner, code.path == gone.code.path
        namesakes = [found for found in code.outline.definitions if found.name == name]
        if "string" in leaf.type:
            is_anothers = not is_home and any(not found.owner for found in namesakes)
            is_whole = text(leaf).strip("\"'`") == name and not is_anothers
            return is_whole or bool(self._qualified(gone).search(text(leaf)))
        if text(leaf) != name:
            return False
        if defined := next((found for found in namesakes if found.line == line(leaf)), None):
            return is_home and defined.owner == owner  # which of two definitions is in force may change
        receiver = _receiver(code, leaf)
        if owner:
            around = {found.name for found in code.outline.definitions if found.start <= line(leaf) <= found.end}
            is_anothers = receiver in ("self", "this", "cls") and any(found.owner in around for found in namesakes)
            return not is_anothers and (receiver is not None or is_home or code.family != "python")
        if code.family in _WITH_MODULES:
            return self._is_imported(gone, code, leaf, receiver) or (is_home and receiver is None)
        if code.family == "go":
            is_beside = folder_of(code.path) == folder_of(gone.code.path)
            packages = {gone.code.outline.package, *(found.alias for found in code.outline.imports if found.alias)}
            return (is_beside or "." in packages) if receiver is None else receiver in packages
        return is_home or not namesakes

    def _is_imported(self, gone: Gone, code: Code, leaf: Node, receiver: str | None) -> bool:
        name, home = gone.definition.name, gone.code.path
        others = {stem_of(other.path) for other, found in self.definitions(name) if not found.owner} - {stem_of(home)}
        own_steps = {*home.split("/")[:-1], stem_of(home)}
        leading_here = [
            found
            for found in code.outline.imports
            if (found.module.startswith(".") or not own_steps.isdisjoint(steps_of(found)))
            and others.isdisjoint(steps_of(found))
        ]
        if receiver is not None:
            modules = {step for found in leading_here for step in (found.alias, *steps_of(found))}
            return receiver in modules or (not receiver and stem_of(home) in modules)
        is_a_script = code.family == "javascript" and not re.search(
            r"\b(import|export|exports|require)\b", gone.code.source
        )
        has_its_own = any(found.name == name for found in code.outline.definitions)
        takes_all = is_a_script or any(found.name == "*" for found in leading_here)
        is_unpacked = leaf.type == "shorthand_property_identifier_pattern" and bool(leading_here)
        return any(found.name == name for found in leading_here) or is_unpacked or (takes_all and not has_its_own)

    def _qualified(self, gone: Gone) -> re.Pattern[str]:
        path, definition = gone.code.path, gone.definition
        holders = [definition.owner] if definition.owner else [stem_of(path), *path.split("/")[:-1]]
        return re.compile(
            rf"\b(?:{'|'.join(map(re.escape, holders))})(?:\.|::?|#){re.escape(definition.name)}(?![\w-])"
        )

    def _spellings(self, gone: Gone, is_a_page: bool) -> re.Pattern[str]:
        """In text, a name that is a common word or has a namesake counts only where it is written as code."""
        name, forms = re.escape(gone.definition.name), [self._qualified(gone).pattern]
        if not self.definitions(gone.definition.name):
            is_distinctive = len(parts(gone.definition.name)) > 1
            as_code = (
                rf"`{name}(?:\(\))?`" if is_a_page else rf"""["']{name}["']|\{{[{{%][^{{}}\n]*\b{name}\b|\b{name}\("""
            )
            forms.append(rf"\b{name}\b" if is_distinctive else as_code)
        return re.compile("|".join(forms))

    def _matches(self, path: str, pattern: re.Pattern[str]) -> Iterator[str]:
        if code := self.code(path):
            in_code = {line(leaf) + more for leaf in code.leaves for more in range(text(leaf).count("\n") + 1)}
        for number, words in enumerate(self._objects.read(self._tree, path).split("\n"), 1):
            if pattern.search(words) and (not code or number in in_code):
                yield f"{path}:{number}"

    def _search(self, *words: str) -> list[str]:
        found = self._objects.files_with(self._tree, words)
        return [
            path
            for path in found
            if role(path) != "vendored" and not is_changelog(path) and not ROUND_SPEC.fullmatch(path)
        ]

    def _code(self, path: str) -> Code | None:
        return Code.of(path, self._objects.read(self._tree, path).encode()) if path in self._paths else None


def module_of(path: str) -> str:
    return name_of(folder_of(path)) if stem_of(path) in _NAMED_BY_THEIR_FOLDER else stem_of(path)


def uses(code: Code, name: str) -> bool:
    """Whether it has the name outside its imports, and not as a member of something else."""
    leaves = (leaf for leaf in code.leaves if text(leaf) == name and "string" not in leaf.type)
    return any(_receiver(code, leaf) is None and not any(map(only_imports, ancestors(leaf))) for leaf in leaves)


def steps_of(found: Import) -> list[str]:
    return re.findall(r"[\w$-]+", f"{found.module} {found.name}")


def _receiver(code: Code, leaf: Node) -> str | None:
    """The word before its dot; "" after an expression, and None if it has no dot."""
    found = _RECEIVER.search(code.data[max(0, leaf.start_byte - 200) : leaf.start_byte])
    is_member = found and leaf.prev_sibling and not leaf.prev_sibling.is_named
    return found[1].decode() if found and is_member else None
