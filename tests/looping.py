"""A small project with defects, and a scripted agent that knows how to mend them."""

import json
import os
import shlex
import subprocess
import sys
from textwrap import dedent, indent

from support import OUTRIDER

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -q"
PLAIN = shlex.join([sys.executable, "-ISB", os.path.join(os.path.dirname(__file__), "plain_runner.py")])
CALC = {
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
    "README.md": "# calc\n\nCall `calc.plus`.\n",
    "src/calc/__init__.py": "",
    "src/calc/mean.py": "def mean(values):\n    return sum(values) / len(values)\n",
    "src/calc/clamp.py": "def clamp(x, low, high):\n    return max(low, x)\n",
    "tests/test_calc.py": """
        from calc.clamp import clamp
        from calc.mean import mean


        def test_mean_of_two():
            assert mean([1, 3]) == 2


        def test_clamp_raises_to_low():
            assert clamp(0, 1, 5) == 1
    """,
}
MEAN_TEST = "from calc.mean import mean\n\n\ndef test_mean_of_nothing():\n    assert mean([]) == 0\n"
MEAN_FIX = "def mean(values):\n    return sum(values) / len(values) if values else 0\n"
CLAMP_TEST = "from calc.clamp import clamp\n\n\ndef test_clamp_lowers_to_high():\n    assert clamp(9, 1, 5) == 5\n"
CLAMP_FIX = "def clamp(x, low, high):\n    return min(high, max(low, x))\n"
MEAN, CLAMP = "mean crashes on an empty list", "clamp ignores its upper bound"
SOLUTIONS = {
    MEAN: {"test": {"tests/test_mean.py": MEAN_TEST}, "implement": {"src/calc/mean.py": MEAN_FIX}},
    CLAMP: {"test": {"tests/test_clamp.py": CLAMP_TEST}, "implement": {"src/calc/clamp.py": CLAMP_FIX}},
}

HELPERS = """
def say(answer):
    print(json.dumps(answer))
    sys.exit()
def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
def append(path, text):
    write(path, (Path(path).read_text() if Path(path).exists() else "") + text)
def swap(path, old, new):
    write(path, Path(path).read_text().replace(old, new))
def git(*words):
    return subprocess.run(["git", *words], capture_output=True, text=True)
def about(title):
    return title in prompt.partition("# Where to read")[0].partition("# What")[0]
def asked(wanted=role):
    "How often, this call included."
    return sum(f'"role": "{wanted}"' in each.read_text() for each in calls.glob("*.json"))
def solve():
    for title, solution in SOLUTIONS.items():
        for path, text in solution.get(role, {}).items() if about(title) else ():
            write(path, text)
"""
USUAL = """
solve()
say({
    "review": {"verdict": "approve", "reason": "It mends the cause."},
    "verify": {"verdict": "survived", "reason": "It is so."},
    "define": {"issues": []},
    "refine": {"goal": "Mend the sums.", "criteria": ["No crash."]},
    "research": {"proposals": []},
    "judge": {"judgments": [{"number": n, "verdict": "keep", "reason": "It fits."} for n in range(9)]},
    "hunt": {"findings": []},
    "cluster": {"clusters": []},
}.get(role, "All is done, and all tests pass."))
"""


def finding(title, path, **more):
    usual = {"title": title, "evidence": f"{path}:2 is where", "estimated_complexity": "small", "confidence": 0.8}
    return usual | {"severity": "correctness"} | more


FINDINGS = [finding(MEAN, "src/calc/mean.py"), finding(CLAMP, "src/calc/clamp.py", confidence=0.7)]


class Workshop:
    """A repository, with an agent and a researcher in the user's config."""

    def __init__(self, repo, agents, sealed):
        self.repo, self.agents, self.sealed = repo, agents, sealed
        self.settings = {"test": PYTEST, "dry_wait_sec": 0, "crash_wait_sec": 0, "failed_drain_wait_sec": 0}
        self._sections, self.started = {}, []

    def agent(self, script="", name="worker", solutions=SOLUTIONS, **by_role):
        """A role's script comes in place of the agent's solution, and may call `solve()`."""
        own = "".join(
            f"if role == {role!r}:\n{indent(dedent(text), '    ')}\n    say('Done.')\n"
            for role, text in by_role.items()
        )
        self.agents.config_file.write_text("")
        self.agents.add(name, f"SOLUTIONS = {solutions!r}\n{HELPERS}\n{dedent(script)}\n{own}\n{USUAL}")
        self._sections[name] = self.agents.config_file.read_text()
        return self.configure()

    def offer(self, *proposals, script=""):
        path = self.sealed / "researcher.py"
        path.write_text(f"{dedent(script)}\nprint({json.dumps({'source': 'mine', 'proposals': proposals})!r})\n")
        command = json.dumps([sys.executable, "-IS", str(path)])
        return self.configure(
            research=f'[discover]\nresearch_sources = ["mine"]\n[researchers.mine]\ncommand = {command}'
        )

    def set(self, **settings):
        self.settings |= settings
        return self.configure()

    def configure(self, **sections):
        self._sections |= sections
        loop = [f"{key} = {json.dumps(value)}" for key, value in self.settings.items() if value is not None]
        self.agents.config_file.write_text("\n".join(["[loop]", *loop, *self._sections.values(), ""]))
        return self

    def words(self, command, *arguments):
        is_confined = (self.sealed / "bin/bwrap").exists()
        runs_code = command in ("loop", "run", "fix", "hunt") or (command, *arguments[:1]) == ("findings", "run")
        flags = self.network_flags + ["--unconfined"] * (not is_confined) if runs_code else []
        return [command, *map(str, arguments), *flags]

    @property
    def network_flags(self):
        """A tracker on a stand-in GitHub must be reached. The researchers that these tests name ask no server."""
        return [] if "github" in self._sections.get("tracker", "") else ["--no-internet"]

    def run(self, *arguments, status=0):
        done = self.repo.run(*self.words(*arguments))
        assert done.returncode == status, done.stderr + done.stdout
        return done

    def loop(self, *arguments, rounds=1, status=0):
        return self.run("loop", "tidy", "--max-iterations", rounds, "--no-initial-handoff", *arguments, status=status)

    def start(self, *arguments):
        output = (self.sealed / f"output-{len(self.started)}").open("w+")
        command = [*OUTRIDER, *self.words(*arguments)]
        process = subprocess.Popen(command, cwd=self.repo.root, stdout=output, stderr=output, start_new_session=True)
        self.started.append((process, output))
        return process

    def file(self, *titles, body=""):
        """Admitted issues, and a sandbox for them."""
        for title in titles:
            self.run("issues", "add", title, "--body", body)
        self.run("queue", "review-safety")
        self.run("sandbox", "--slug", "night")
        return self

    def sandbox_with(self, files):
        """A sandbox with one commit of the operator's own, which is quicker than a fix."""
        self.run("sandbox", "--slug", "night")
        self.repo.git("switch", "-q", self.branch)
        self.repo.write(files).commit("By hand").git("switch", "-q", "main")
        return self

    def status(self):
        return self.repo.json("status")

    def states(self):
        return {each["issue"]: each["state"] for each in self.status()["issues"]}

    def issues(self):
        return self.repo.json("issues", "list", "--all")

    def ledger(self):
        return {row["issue"]: row for row in self.repo.json("ledger", "show")}

    @property
    def branch(self):
        return self.own("explore-mode.json")["branch"]

    def own(self, name):
        folder = ".autospec" if (self.repo.root / ".autospec").is_dir() else ".outrider"
        text = (self.repo.root / folder / name).read_text()
        return json.loads(text) if name.endswith(".json") else text

    def shipped(self):
        """The subjects of the sandbox's commits, oldest first."""
        return self.repo.git("log", "--reverse", "--format=%s", f"main..{self.branch}").splitlines()

    def show(self, path, commit=None):
        return self.repo.git("show", f"{commit or self.branch}:{path}")

    def worktrees(self):
        return self.repo.git("worktree", "list").splitlines()[1:]

    def users_state(self):
        """All that the loop may never change."""
        git, root = self.repo.git, self.repo.root
        listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        files = {path: (root / path).read_bytes() for path in listed if os.path.lexists(root / path)}
        remote = git("ls-remote", "origin", "refs/heads/main") if git("remote") else ""
        config = (root / ".git/config").read_text()
        return git("rev-parse", "main", "HEAD"), git("status", "--porcelain"), files, remote, config

    def add_remote(self):
        remote = self.sealed / "remote.git"
        self.repo.git("clone", "-q", "--bare", ".", str(remote))
        self.repo.git("remote", "add", "origin", str(remote))
        self.repo.git("fetch", "-q", "origin")
        self.repo.git("branch", "-q", "--set-upstream-to", "origin/main")
        return remote
