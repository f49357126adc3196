"""Joins what manifests ask for with what lock files hold, so that each version of a package is looked at once."""

from collections import defaultdict
from typing import NamedTuple

from packaging.version import Version

from outrider.index.locations import Location
from outrider.index.manifests.records import Dependency, Ecosystem
from outrider.index.manifests.versions import ceiling, parse
from outrider.researchers.dependency_health.inventory import Inventory

_MOST_PLACES = 8


class Use(NamedTuple):
    """One version of a package, or one range that no lock file resolves."""

    ecosystem: Ecosystem
    name: str
    version: str  # "" for a range
    pins: list[Dependency]  # where the version stands
    declarations: list[Dependency]  # where the project asks for it itself

    @property
    def places(self) -> list[Location]:
        found = dict.fromkeys(dependency.place for dependency in (*self.pins, *self.declarations))
        return [Location(location.path, location.start, location.end) for location in found][:_MOST_PLACES]

    @property
    def first(self) -> Dependency:
        return (self.pins or self.declarations)[0]

    @property
    def dev(self) -> bool:
        return all(dependency.dev for dependency in self.pins) or all(
            dependency.dev for dependency in self.declarations or self.pins
        )


def uses_of(inventory: Inventory) -> list[Use]:
    """Direct ones first, so that they are done if time runs out."""
    uses: dict[tuple[str, str, str], Use] = {}
    locked = defaultdict(list)

    def use(dependency: Dependency, version: str) -> Use:
        key = (dependency.ecosystem, dependency.name, version or dependency.wanted + " ")
        return uses.setdefault(key, Use(dependency.ecosystem, dependency.name, version, [], []))

    for dependency in sorted(inventory.public, key=lambda entry: (not entry.direct, entry.place.path.count("/"))):
        if number := parse(dependency.ecosystem, dependency.version):
            use(dependency, dependency.version).pins.append(dependency)
            locked[dependency.place.path, dependency.name].append((number, dependency.version))
    for dependency in (entry for entry in inventory.public if entry.direct):
        version = (
            dependency.version
            if parse(dependency.ecosystem, dependency.version)
            else _resolved(inventory, dependency, locked)
        )
        if version or ceiling(dependency.ecosystem, dependency.wanted):
            use(dependency, version).declarations.append(dependency)
    return sorted(uses.values(), key=lambda use: (not use.declarations, use.ecosystem, use.name, use.version))


def _resolved(
    inventory: Inventory, wanted: Dependency, locked: dict[tuple[str, str], list[tuple[Version, str]]]
) -> str:
    """The newest version within the range that the nearest lock file, or compiled requirements, holds."""
    top = ceiling(wanted.ecosystem, wanted.wanted)
    for manifest in inventory.above(wanted.ecosystem, wanted.place.path):
        if manifest.is_lock or manifest.path.endswith(".txt"):
            fitting = [
                candidate for candidate in locked.get((manifest.path, wanted.name), ()) if not top or candidate[0] < top
            ]
            if fitting:
                return max(fitting)[1]
    return ""
