"""Bringing a package's own dependencies to their newest versions. The tools of its tests stay as they are."""

import shlex

from outrider.ecosystems.hunting import Unsupported, Upgrade
from outrider.ecosystems.javascript.managers import manager_of
from outrider.ecosystems.javascript.packages import PACKAGE_NAME, Package, members_of
from outrider.ecosystems.protocol import Site, reader_of


def upgrade(site: Site) -> Upgrade | None:
    root = Package.at("", site.project.read)
    if members_of(site.project):
        raise Unsupported("the members of a workspace are not upgraded")
    peers = root.table("peerDependencies").keys() & root.table("devDependencies").keys()
    if not (names := sorted(name for name in {*root.table("dependencies"), *peers} if PACKAGE_NAME.fullmatch(name))):
        return None
    command = f"{manager_of(site.project, root).update} {shlex.join(names)}"

    def versions() -> dict[str, str]:
        found = {name: Package.at(f"node_modules/{name}", reader_of(site.folder)).fields for name in names}
        return {name: str(fields["version"]) for name, fields in found.items() if "version" in fields}

    return Upgrade("package.json", " && ".join(filter(None, [command, site.part.rebuild])), versions)
