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
SCRIPT_FOLDER = re.compile(r"(^|/)(scripts?|bin|hack|ci|xtask)/|^(tools|tooling|dev|ops|utils)/")
_VERSION_TOOL = re.compile(
    r"bump-?(my-|2)?version|tbump|release-please|semantic[-_]release|changesets?\b|commitizen|cargo[- ]release"
    r"|release-plz|release-it|standard-version|pre-release-replacements"
)
# A kind of command, and the signs that CI catches its being forgotten, though by another spelling.
_CHECKED_BY = [
    (re.compile(r"fmt|format|prettier|black|isort|ruff"), re.compile(r"fmt|format|prettier|black|ruff|lint|biome")),
    (re.compile(r"\b(lock|tidy)\b"), re.compile(r"--locked|--frozen|uv-lock|poetry-(lock|check)|tidy")),
    (re.compile("gen"), re.compile(r"git (diff|status)[^\n]{0,80}--(exit-code|quiet|porcelain)")),
]


class Automation:
    def __init__(self, index: Snapshot) -> None:
        self._index = index

    def handles(self, paths: Iterable[str]) -> bool:
        """Whether one script, task or job names all of these files."""
        names = [name_of(path) for path in paths]
        return any(all(name in text for name in names) for text in self._texts.values())

    def runs_unprompted(self, command: str) -> bool:
        """Whether CI or a hook runs it, itself or through a task or script."""
        words = [word for word in command.split() if not word.startswith("-")]
        script = next((name_of(word) for word in words if re.search(r"\.(sh|py|m?js|ts)$", word)), "")
        step = re.compile(rf"(?<![\w-]){re.escape(script or ' '.join(words[:3]))}(?![\w-])")
        unprompted = "\n".join(text for path, text in self._texts.items() if _UNPROMPTED.search(path))
        called = re.findall(r"\b(?:make|just|task|run|yarn|pnpm) ([\w:-]+)|([\w./-]{1,200}\.(?:sh|py))\b", unprompted)
        bodies = (self.body_of(task or path) for task, path in set(called))
        if any(kind.search(command) and check.search(unprompted) for kind, check in _CHECKED_BY):
            return True
        # A hook is often named by its tool alone.
        is_hook = re.search(rf"\bid: {re.escape(words[0])}\b", unprompted)
        return bool(is_hook) or any(map(step.search, (unprompted, *bodies)))

    def body_of(self, name: str, depth: int = 2) -> str:
        """The text of a script of the repository, or of the tasks of this name and those that they name."""
        if (path := name.removeprefix("./")) in self._index.files:
            return re.sub(r"(?m)^[ \t]*#.*", "", self._index.source(path))
        task = re.compile(rf'^{re.escape(name)}:.*(?:\n[ \t].*)*|^[ \t]*"(?:pre|post)?{re.escape(name)}":.*', re.M)
        own = "\n".join(
            each for path, text in self._texts.items() if _TASKS.search(path) for each in task.findall(text)
        )
        named = set(re.findall(r"[\w./-]+", own)) - {name} if depth else ()
        return "\n".join([own, *(self.body_of(each, depth - 1) for each in sorted(named)[:40])])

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
            is_script = language == "bash" or (language and SCRIPT_FOLDER.search(path))
            if role != "vendored" and (
                is_script or any(pattern.search(path) for pattern in (_UNPROMPTED, _TASKS, _BUILD))
            ):
                text = self._index.source(path)
                if name_of(path) == "package.json":  # its other keys name files without doing anything to them
                    text = "".join(re.findall(r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*+")*+', text)[:1])
                found[path] = text
        return found
