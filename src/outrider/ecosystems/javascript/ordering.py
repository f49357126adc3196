"""Running Jest's or Vitest's tests in a shuffled order."""

import shlex
from posixpath import basename

from outrider.ecosystems.hunting import SEEDS, UNORDERABLE, Reordering, Unsupported
from outrider.ecosystems.javascript.managers import manager_of
from outrider.ecosystems.javascript.packages import Package
from outrider.ecosystems.protocol import Site

_OPTIONS = {"jest": "--randomize --seed={seed}", "vitest": "--sequence.shuffle --sequence.seed={seed}"}


def reordering(site: Site) -> Reordering:
    """The runner is called directly, as a script would hand the option to whatever it runs last."""
    root = Package.at("", site.project.read)
    manager = manager_of(site.project, root).name
    launcher = {"npm": "npx --no --", "pnpm": "pnpm exec", "yarn": "yarn run"}[manager]
    for words in root.commands_behind(site.part.test):
        for at, runner in enumerate(map(basename, words)):
            if runner in _OPTIONS:
                once = ["--run"] if runner == "vitest" and not {"run", "--run"} & set(words) else []
                usual = f"{launcher} {shlex.join([runner, *words[at + 1 :], *once])}"
                return Reordering(usual, tuple(f"{usual} {_OPTIONS[runner].format(seed=seed)}" for seed in SEEDS))
    raise Unsupported(UNORDERABLE)
