"""The variables that set-up and tests get: the allowed ones, Outrider's own caches, and each ecosystem's."""

import re
from collections.abc import Collection
from pathlib import Path

from outrider.base.confinement.variables import inherited
from outrider.ecosystems.files import any_of
from outrider.ecosystems.protocol import Places
from outrider.ecosystems.table import ECOSYSTEMS

_WITHHELD = re.compile(any_of(ecosystem.withheld_variables for ecosystem in ECOSYSTEMS))


def environment_for(places: Places, caches: Path, kept: Collection[str], network: bool) -> dict[str, str]:
    """`caches` is the folder of packages for set-up, and scratch space for the tests."""
    allowed = inherited(kept, network=network)
    found = {name: value for name, value in allowed.items() if name in kept or not _WITHHELD.fullmatch(name)}
    for ecosystem in ECOSYSTEMS:
        found |= {name: str(caches / folder) for name, folder in ecosystem.caches.items()}
        found |= {name: str(places.packages / folder) for name, folder in ecosystem.stores.items()}
        found |= ecosystem.variables(places, found)
    found |= {"XDG_CACHE_HOME": str(caches), "PWD": str(places.worktree / places.parts[0].folder)}
    return found | {"CI": "true", "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"}


def offline_variables(packages: Path) -> dict[str, str]:
    return {name: value for ecosystem in ECOSYSTEMS for name, value in ecosystem.offline_variables(packages).items()}
