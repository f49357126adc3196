"""Packages that the code imports and no manifest declares."""

from collections import defaultdict
from collections.abc import Iterator

from outrider.base.wording import series
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared import go, javascript, python, rust
from outrider.researchers.rules import Rule

UNDECLARED = Rule(
    "undeclared-import",
    "correctness",
    0.6,
    "everyone who installs or builds the project afresh",
    "The import works only where something else happens to have installed the package.",
    "Check imports against the manifest in CI: deptry, knip, `go mod tidy -diff` or `cargo check --all-features`.",
)
_MOST_PLACES = 5


def undeclared(code: Code, inventory: Inventory) -> Iterator[Proposal]:
    grouped = defaultdict(list)
    for language in (python, javascript, go, rust):
        for missing in language.missing(code, inventory):
            if not inventory.is_in_doubt(missing.path):
                grouped[missing.manifest, missing.package].append(missing)
    for (manifest, package), found in grouped.items():
        first = found[0]
        places = [
            Location(path, line) for path, line in dict.fromkeys((missing.path, missing.line) for missing in found)
        ]
        if package in inventory.read(manifest):  # in a comment, or within a longer name
            check = GapCheck("present", first.module, first.path)
        else:
            check = GapCheck("absent", package, manifest)
        yield UNDECLARED.finding(
            f"{package} is imported but not declared in {manifest}",
            places[:_MOST_PLACES],
            f"`{first.module}` is imported unconditionally in {series(missing.path for missing in found)}. It is not in"
            f" the standard library or this repository, and neither {manifest} nor a manifest above it declares it.",
            f"Add the package that provides `{first.module}` to {manifest}, or remove the import.",
            check,
            dict.fromkeys([package, first.module]),
        )
