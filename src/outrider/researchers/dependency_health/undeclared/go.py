"""Go: an import path that no required module is a prefix of."""

import re
from collections.abc import Iterator

from outrider.discover.inquiry import Code
from outrider.index.imports.paths import child, folder_of, folders_above
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared.common import UndeclaredImport, unresolved

_NOT_BUILT = re.compile(r"(^|/)([_.]|testdata/)")
_CONSTRAINT = re.compile(r"^// ?(go:|\+)build .*\b(ignore|tools|never|none|generate|mage|ruleguard)\b", re.MULTILINE)
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")


def missing(code: Code, inventory: Inventory) -> Iterator[UndeclaredImport]:
    modules = [manifest for manifest in inventory.manifests.values() if manifest.ecosystem == "Go"]
    roots = {path.rpartition("/")[0] for path in inventory.paths if path.rpartition("/")[2] == "go.mod"}
    provided = {
        module.path: {module.name, *(dependency.alias or dependency.name for dependency in module.dependencies)}
        for module in modules
    }
    # `go build -modfile` takes the requirements from a file of another name.
    for path in inventory.paths:
        if path.endswith(".mod") and (beside := child(folder_of(path), "go.mod")) in provided and path != beside:
            provided[beside].update(inventory.read(path).split())
    in_workspace = set().union(*provided.values())
    for path in code.paths("source", "test", "example", family="go"):
        folders = list(folders_above(path))
        manifest = child(next((folder for folder in folders if folder in roots), ""), "go.mod")
        if manifest not in provided or _NOT_BUILT.search(path):
            continue
        has_workspace = any(child(folder, "go.work") in code.index.files for folder in folders)
        known = in_workspace if has_workspace else provided[manifest]
        for imported in unresolved(code.index, path):
            steps = imported.module.split("/")
            prefixes = ("/".join(steps[: count + 1]) for count in range(len(steps)))
            is_missing = "." in steps[0].strip(".") and known.isdisjoint(prefixes)
            if is_missing and not _CONSTRAINT.search(code.index.source(path)):
                module = "/".join(steps[:3]) if steps[0] in _FORGES else imported.module
                yield UndeclaredImport(manifest, module, imported.module, path, imported.line)
