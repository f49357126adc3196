"""Outside researchers and skeptics for tests. Their answers are scripted; their processes are real."""

import json
import shlex
import sys
from textwrap import dedent

from outrider import api

APP = {
    "app.py": "".join(f"def step_{n}(x):\n    return x / {n}\n" for n in range(60)),
    "pay.py": """
        def split(total, people):
            if not people:
                return 0
            return total / people


        def refund(order):
            return -order.total
    """,
}


def proposal(n=0, **changes):
    """A true one, about its own function of app.py."""
    usual = {"title": f"Step {n} divides", "evidence": f"app.py:{2 * n + 2} divides", "estimated_complexity": "small"}
    return usual | {"confidence": 0.8} | changes


def titles(found):
    return [each.title for each in found.proposals]


def reasons(found, name):
    return [each.reason for each in found.dropped if each.filter == name]


class Desk:
    def __init__(self, repo, sealed, monkeypatch):
        self.repo, self.folder, self.monkeypatch = repo, sealed / "desk", monkeypatch
        self.config_file = sealed / "outrider/config.toml"
        for folder in (self.folder, self.config_file.parent):
            folder.mkdir(exist_ok=True)
        self.sources = []

    def researcher(self, name, script, settings=""):
        path = self.folder / f"{name}.py"
        path.write_text(f"import json, os, sys, time\n{dedent(script)}\n")
        if name not in self.sources:
            self.sources.append(name)
            self.configure(
                f'[researchers."{name}"]\ncommand = {json.dumps([sys.executable, "-IS", str(path)])}\n{settings}'
            )
        return self

    def offer(self, *proposals, source="mine"):
        return self.researcher(source, f"print({json.dumps({'source': source, 'proposals': proposals})!r})")

    def configure(self, text):
        with self.config_file.open("a") as file:
            file.write(f"{dedent(text)}\n")
        return self

    def set(self, **settings):
        for name, value in settings.items():
            self.monkeypatch.setenv(f"OUTRIDER_{name}", str(value))
        return self

    def skeptic(self, verdict="'survived'", then=""):
        """`verdict` is an expression of the proposal `p`; None gives no verdict."""
        path = self.folder / "skeptic.py"
        path.write_text(
            "import json, os\n"
            "given = json.load(open(os.environ['AUTOSPEC_EXPLORE_DEDUPED_IN']))['proposals']\n"
            f"open({str(self.folder / 'asked')!r}, 'a').write('.' * len(given))\n"
            f"found = {{p['norm_title']: dict(verdict=v, reason='read it') for p in given if (v := {verdict})}}\n"
            f"json.dump(found, open(os.environ['OUTRIDER_VERDICTS_OUT'], 'w'))\n{then}\n"
        )
        return self.set(VERIFY_CMD=shlex.join([sys.executable, "-IS", str(path)]))

    @property
    def asked(self):
        return len((self.folder / "asked").read_text())

    def discover(self, prompt="", **options):
        options = {"research_sources": self.sources, "max_issues_per_round": 100, "no_internet": True} | options
        return api.discover(prompt, self.repo.root, **options)

    def run(self, *arguments):
        return self.repo.run("discover", "--no-internet", "--research-sources", ",".join(self.sources), *arguments)

    def issues(self):
        return self.repo.json("issues", "list", "--all")
