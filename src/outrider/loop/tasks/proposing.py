"""Where detection fails, an agent proposes a project's commands from its own instructions, and they are tried."""

import re
import shutil

from msgspec import Struct

from outrider.agents.panel import Question
from outrider.agents.records import AgentError
from outrider.base.command_lines import words_in
from outrider.base.confinement.commands import paths_in
from outrider.base.text import first_bytes, printable, shorten
from outrider.ecosystems.files import MANIFESTS
from outrider.ecosystems.records import Commands, Part
from outrider.index.roles import role
from outrider.loop.crew import Crew
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects
from outrider.workbench.suite import NoBaseline, Suite

_INSTRUCTIONS = re.compile(
    r"(?i)(\.github/|docs?/)?(readme|contributing|agents|claude|development|hacking|install)(\.\w+)?"
    r"|(gnu)?makefile|justfile|\.github/workflows/[^/]+|\.(gitlab-ci|travis)\.ya?ml|\.circleci/config\.ya?ml"
)
_TRIES, _MOST_OF_A_FILE, _PATHS_SHOWN, _FILES_SPOILT = 3, 6000, 120, 2000
_TOOLS = (
    "python3 uv poetry pdm node npm pnpm yarn go cargo java mvn gradle cc make cmake meson ruby bundle php composer"
)
_SYSTEM = ("/dev", "/bin", "/usr")


class _Proposal(Struct):
    setup: str = ""
    test: str = ""


def proposed_commands(bench: Workbench, crew: Crew, head: str, why_not_detected: str) -> Commands | None:
    """The first that work. They are a model's, so they are tried only in confinement."""
    if not bench.is_confined or not crew.roster.in_use:
        return None
    bench.say("Asking an agent how this project's tests are run.")
    failures = list(filter(None, [why_not_detected]))
    for _ in range(_TRIES):
        if not (proposal := _ask(bench, crew, head, failures)) or not proposal.test.strip():
            return None
        setup = proposal.setup.strip() if bench.settings.loop.setup is None else bench.settings.loop.setup
        commands = Commands.of([Part(setup, proposal.test.strip(), rebuild=setup)])
        named = printable(f"`{commands.test}`" + (f", after `{setup}`" if setup else ""))
        if not (fault := _outside_paths(proposal) or _fault_of(bench, head, commands)):
            bench.say(f"These work: {named}.")
            return commands
        bench.say(f"These do not work: {named}. {printable(shorten(fault, 300))}")
        failures.append(f"{named}\n{fault}")
    return None


def _ask(bench: Workbench, crew: Crew, head: str, failures: list[str]) -> _Proposal | None:
    paths = sorted(bench.objects.paths(head), key=lambda path: (path.count("/"), path))
    telling = [path for path in paths if path in MANIFESTS or _INSTRUCTIONS.fullmatch(path)]
    values = {
        "tools": list(filter(shutil.which, _TOOLS.split())),
        "paths": paths[:_PATHS_SHOWN],
        "failures": [failure[-4000:] for failure in failures],
    }
    material = "\n\n".join(
        f"==> {path}\n{first_bytes(bench.objects.read(head, path), _MOST_OF_A_FILE)}" for path in telling
    )
    with bench.view(head) as root, crew.panel(root) as panel:
        try:
            return panel.ask(Question("setup", "B", "read", values, material=material), _Proposal)[0]
        except AgentError as error:
            bench.say(f"It gave no answer ({error}).")
            return None


def _outside_paths(proposal: _Proposal) -> str:
    """Confinement lets in what a command names, and that is for the user alone to say."""
    paths = paths_in(words_in(f"{proposal.setup}\n{proposal.test}"), None)
    outside = [str(path) for path in paths if path.exists() and not any(map(path.is_relative_to, _SYSTEM))]
    return f"A command may name no path outside the repository: {outside[0]}" if outside else ""


def _fault_of(bench: Workbench, head: str, commands: Commands) -> str:
    with Suite(bench, commands, head) as suite:
        try:
            baseline = suite.baseline(head)
        except NoBaseline as error:
            return str(error)
        if baseline.cases:
            return "" if baseline.having("passed") else f"No test passes:\n{baseline.output}"
        if not suite.run(_spoilt(bench.objects, head)).status:
            return "The test command names no test, and passes even when all of the project's code is spoilt."
    return ""


def _spoilt(objects: Objects, tree: str) -> str:
    nonsense = objects.store(b")]} this is no program\n")
    code = sorted(path for path in objects.paths(tree) if role(path) == "source")
    return objects.overlay(tree, dict.fromkeys(code[:_FILES_SPOILT], nonsense))
