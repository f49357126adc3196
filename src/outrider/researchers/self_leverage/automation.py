"""What the repository's scripts, hooks and CI jobs already do."""

import re
from collections.abc import Iterable
from functools import cached_property

from outrider.index.imports.paths import name_of
from outrider.index.snapshot import Snapshot

_UNPROMPTED = re.compile(
    r"(^|/)(\.github/(workflows|actions)|\.circleci|\.buildkite|\.husky|\.?(git)?hooks)/"
    r"|(^|/)(\.pre-commit-config|\.gitlab-ci|\.travis|azure-pipelines|\.?lefthook|\.goreleaser)\.ya?ml$|Jenkinsfile$"
)
_TASKS = re.compile(r"(?i)(^|/)(makefile|justfile|taskfile\.ya?ml|package\.json|[^/]+\.mk)$")
_BUILD = re.compile(r"(^|/)(tox\.ini|noxfile\.py|tasks\.py|build\.rs|magefile\.go|[^/]+\.config\.[cm]?[jt]s)$")
_SCRIPT_FOLDER = re.compile(r"(^|/)(scripts?|bin|hack|ci|xtask)/|^(tools|tooling|dev|ops|utils)/")
_VERSION_TOOL = re.compile(
    r"bump-?(my-|2)?version|tbump|release-please|semantic[-_]release|changesets?\b|commitizen|cargo[- ]release"
    r"|release-plz|release-it|standard-version|pre-release-replacements"
)


class Automation:
    def __init__(self, index: Snapshot) -> None:
        self._index = index

    def handles(self, paths: Iterable[str]) -> bool:
        """Whether one script, task or job names all of these files."""
        names = [name_of(path) for path in paths]
        return any(all(name in text for name in names) for text in self._texts.values())

    @cached_property
    def bumps_versions(self) -> bool:
        configs = (
            file.path for file in self._index.files.values() if file.role == "config" and file.path.count("/") < 3
        )
        return any(_VERSION_TOOL.search(path + self._index.source(path)) for path in configs)

    @cached_property
    def _texts(self) -> dict[str, str]:
        found = {}
        for path, language, role in self._index.files.values():
            is_script = language == "bash" or (language and _SCRIPT_FOLDER.search(path))
            if role != "vendored" and (
                is_script or any(pattern.search(path) for pattern in (_UNPROMPTED, _TASKS, _BUILD))
            ):
                text = self._index.source(path)
                if name_of(path) == "package.json":  # its other keys name files without doing anything to them
                    text = "".join(re.findall(r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*+")*+', text)[:1])
                found[path] = text
        return found
