"""Names that settings outside the manifests mark as private: the repository's, the user's and the machine's.

A setting counts wherever a package manager could find it, even if another overrides it, and so does a file that can't
be read. A name that is withheld needlessly costs one check, but one that was sent can't be taken back.
"""

from collections.abc import Iterable

from outrider.index.manifests.records import Dependency, Ecosystem, Manifest
from outrider.index.snapshot import Snapshot
from outrider.researchers.dependency_health.privacy import cargo, go, npm, python
from outrider.researchers.dependency_health.privacy.places import Places, Withholding

_RULES = {"PyPI": python.rules, "npm": npm.rules, "crates.io": cargo.rules, "Go": go.rules}


class Privacy:
    def __init__(self, index: Snapshot, manifests: Iterable[Manifest]) -> None:
        folders: dict[Ecosystem, set[str]] = {}
        for manifest in manifests:
            folders.setdefault(manifest.ecosystem, set()).add(manifest.folder)
        self._rules = {ecosystem: list(_RULES[ecosystem](Places(index, own))) for ecosystem, own in folders.items()}

    def rule_for(self, dependency: Dependency) -> Withholding | None:
        return next((rule for rule in self._rules[dependency.ecosystem] if rule.covers(dependency)), None)
