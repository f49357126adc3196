"""Plant defects, and look-alikes that are fine, in copies of real projects, and count what `discover` shows of each.

uv run benchmarks/planted.py FOLDER [--plants FILE]

FOLDER holds a checkout of each project that the plants name: flask, express, gin and ripgrep.
"""

import argparse
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from outrider import api


class Plant(NamedTuple):
    """Text that is added at the end of a file."""

    project: str
    role: str  # defect, fine, or support for other plants
    kind: str
    path: str
    text: str


def read_plants(path: Path) -> list[Plant]:
    _, *pieces = re.split(r"^=== (\S+) (\S+) (\S+) (\S+)\n", path.read_text(), flags=re.MULTILINE)
    return [Plant(*pieces[at : at + 5]) for at in range(0, len(pieces), 5)]


def add(plant: Plant, root: Path) -> range:
    path = root / plant.path
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.read_text() + "\n" if path.exists() else ""
    path.write_text(before + plant.text)
    return range(before.count("\n") + 1, (before + plant.text).count("\n") + 1)


def rules_at(plants: list[Plant], checkout: Path, scratch: Path) -> list[list[str]]:
    """For each plant, the rules of the findings that cite its lines."""
    root = shutil.copytree(checkout, scratch / checkout.name, symlinks=True)
    spans = [add(each, root) for each in plants]
    found = api.discover(root=root, no_internet=True, max_issues_per_round=1000)
    shown = [(each.rule, each.locations[0]) for whole in found.proposals for each in whole.instances or [whole]]
    return [
        [rule for rule, place in shown if place.path == plant.path and place.start in span]
        for plant, span in zip(plants, spans, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plants", type=Path, default=Path(__file__).with_name("plants.txt"))
    options = parser.parse_args()
    plants, planted, shown = read_plants(options.plants), Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        # So many findings at once would saturate their source, which then holds true ones back for a later round.
        os.environ.update(OUTRIDER_AGENTS="none", OUTRIDER_HOME=f"{scratch}/home", OUTRIDER_SATURATION_FRACTION="1")
        for project in dict.fromkeys(each.project for each in plants):
            own = [each for each in plants if each.project == project]
            for plant, rules in zip(own, rules_at(own, options.folder / project, Path(scratch)), strict=True):
                planted[plant.role] += 1
                shown[plant.role] += bool(rules)
                if bool(rules) != (plant.role == "defect"):
                    print(f"{project} {plant.path}: {plant.role} {plant.kind}: {', '.join(rules) or 'missed'}")
    print(f"Defects found: {shown['defect']} of {planted['defect']}")
    print(f"Look-alikes shown: {shown['fine']} of {planted['fine']}")


if __name__ == "__main__":
    main()
