"""A crate as it would be published, and with its newest dependencies."""

from collections import defaultdict
from typing import Any

from outrider.ecosystems.hunting import Release, Unsupported, Upgrade
from outrider.ecosystems.protocol import Site, reader_of
from outrider.ecosystems.sections import table_of, value_at

_SECTIONS = ("dependencies", "build-dependencies")


def release(site: Site) -> Release | None:
    """`cargo package` builds what it has packed."""
    manifest = table_of(site.project.read("Cargo.toml"))
    name, publish = value_at(manifest, "package.name"), value_at(manifest, "package.publish")
    if not isinstance(name, str) or publish in (False, []):
        return None
    if _has_a_path(manifest, [manifest, *(table_of(read("Cargo.toml")) for read in site.project.above)]):
        raise Unsupported("it depends on another package of this repository")
    build = "cargo package --allow-dirty"
    return Release(name, "Cargo.toml", (), "cargo fetch", build, control=f"{build} --no-verify && cargo check")


def upgrade(site: Site) -> Upgrade | None:
    if not any(read("Cargo.lock") for read in (site.project.read, *site.project.above)):
        return None  # every set-up takes the newest

    def versions() -> dict[str, str]:
        found = defaultdict[str, list[str]](list)
        for package in table_of(reader_of(site.folder)("Cargo.lock")).get("package", []):
            found[str(package.get("name"))].append(str(package.get("version")))
        return {name: " and ".join(listed) for name, listed in found.items()}

    # Not those that need a newer compiler.
    command = "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback cargo update && cargo fetch"
    return Upgrade("Cargo.toml", command, versions)


def _has_a_path(manifest: dict[str, Any], workspaces: list[dict[str, Any]]) -> bool:
    """Whether a dependency is taken from a folder, also by way of its workspace."""
    targets = [manifest, *_table(manifest, "target").values()]
    needed = [item for target in targets for key in _SECTIONS for item in _table(target, key).items()]
    names = {name for name, _ in needed}
    shared = [item for table in workspaces for item in _table(table, "workspace.dependencies").items()]
    return any(name in names and isinstance(entry, dict) and "path" in entry for name, entry in [*needed, *shared])


def _table(table: Any, dotted_key: str) -> dict[str, Any]:
    return found if isinstance(found := value_at(table, dotted_key), dict) else {}
