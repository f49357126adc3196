"""A project's detected commands, run confined on one tree after another, as the gate runs them."""

import threading
from contextlib import contextmanager

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.config.settings import LoopSettings
from outrider.base.repository import Repository
from outrider.ecosystems.detecting import likeliest, ways_for
from outrider.ecosystems.records import Selection
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects
from outrider.workbench.suite import Suite


def commands_for(project):
    return likeliest(ways_for(LoopSettings(), project))


class Trial:
    def __init__(self, suite, objects, base):
        self.suite, self.objects, self.base = suite, objects, base

    def tree(self, files):
        """The base with these files."""
        return self.objects.overlay(
            self.base, {path: self.objects.store(text.encode()) for path, text in files.items()}
        )

    def run(self, files=None, only=(), names=()):
        run = self.suite.run(self.tree(files or {}), Selection(tuple(only), tuple(names)))
        assert not run.fault, run.fault
        print(run.output)
        return run


@contextmanager
def trial_of(root):
    tree = git.locate(root)
    repository, objects = Repository.of(tree), Objects(tree.git_folder)
    bench = Workbench(repository, objects, settings_for(repository, print), threading.Event(), print)
    bench.get_ready(is_confined=True)
    base = objects.commit_of("HEAD")
    try:
        with Suite(bench, bench.detector.commands_at(base), base, approve=lambda: None) as suite:
            yield Trial(suite, objects, base)
    finally:
        bench.close()
        objects.close()


def outcomes(run):
    return {name: case.outcome for name, case in (run.cases or {}).items()}
