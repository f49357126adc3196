"""A finding about the look stands only with a route-level Playwright test and screenshots."""

import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from outrider.agents.panel import Panel
from outrider.base.config.settings import StyleSettings
from outrider.base.confinement import Profile
from outrider.base.identity import keep_private
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.base.wording import counted
from outrider.discover.commands import CommandFailed, OutsideCommand, confined_output_of, run_on_proposals
from outrider.discover.records import PROOF_KEY, Proposal
from outrider.discover.researcher import Hearing
from outrider.discover.tuning import setting
from outrider.ecosystems.junit import junit_cases
from outrider.index.disk_files import Files
from outrider.researchers.style.records import Probe

_FOLDER = "style-normalization"
_SPEC = re.compile(r"\.(spec|test|e2e)\.[cm]?[jt]sx?$|(^|/)test_[^/]*\.py$")
_SCREENSHOT = re.compile(r"(?i)(snapshots|screenshots)[^/]*/(.+/)?[^/]+\.png$")
_NO_PROVER = "no prover is configured to look for it on a route"


class Visit(Struct, frozen=True):
    """What the built-in prover is given."""

    settings: StyleSettings
    folder: str  # for what it makes
    probes: dict[str, Probe]  # by a finding's id


class Sighting(Struct, frozen=True):
    route: str
    elements: int
    screenshot: str


def prove(hearing: Hearing) -> list[Proposal]:
    repository = hearing.repository
    # A loop's worktree holds code that agents wrote, and none of the app's packages.
    checkout = repository.primary if hearing.is_in_a_loop else repository.root
    prover = _Prover(repository, checkout, hearing.settings.style, setting("STYLE_PROOF_CMD"), hearing.panel)
    return prover.sift(hearing.proposals, hearing.round, hearing.files)


class _Prover:
    """`checkout` is where the app is started."""

    def __init__(
        self, repository: Repository, checkout: Path, settings: StyleSettings, command: str, panel: Panel
    ) -> None:
        self._repository, self._checkout, self._panel = repository, checkout, panel
        self._settings, self._command = settings, command

    def sift(self, proposals: list[Proposal], number: int, files: Files) -> list[Proposal]:
        """Each with its proof, or as refuted. `number` is the round's."""
        folder, proofs, lack = self._repository.named(_FOLDER, str(number)), dict[str, str](), _NO_PROVER
        try:
            same = [
                proposal
                for proposal in proposals
                if all(self._is_as_checked_out(location.path, files) for location in proposal.locations)
            ]
            if self._command or self._settings.command:
                self._repository.prepare()
                folder.mkdir(parents=True, exist_ok=True)
                keep_private(folder.parent)
                proofs = (self._by_command if self._command else self._in_browser)(same, folder) if same else {}
                lack = "no route of the app, as it is checked out, shows it"
            elif self._settings.test:
                proofs = self._by_the_projects_test(same) if same else {}
                lack = "its files are not as they are checked out"
            else:
                self._panel.warn(
                    f"{counted(len(proposals), 'finding')} about the look had no proof: `outrider style` shows them, "
                    "and `command` or `test` under [style] in the config gives one."
                )
        except CommandFailed as error:
            self._panel.warn(f"The style prover failed: {error}.")
            lack = f"the prover failed: {error}"
        if not proofs and not self._command:  # or a night of dry rounds would fill the disk with pictures
            shutil.rmtree(folder, ignore_errors=True)
        return [
            replace(proposal, extra=proposal.extra | {PROOF_KEY: proofs[proposal.fingerprint]})
            if proposal.fingerprint in proofs
            else replace(proposal, verdict="refuted", reason=f"no proof: {lack}")
            for proposal in proposals
        ]

    def _is_as_checked_out(self, path: str, files: Files) -> bool:
        return files.data(path) == Files(self._checkout).data(path)

    def _by_command(self, proposals: Sequence[Proposal], folder: Path) -> dict[str, str]:
        command = self._outside(["/bin/sh", "-c", self._command], folder)
        run_on_proposals(command, proposals, self._panel, STYLE_PROOF_DIR=str(folder))
        made = sorted(path for path in folder.rglob("*") if path.is_file() and path.stat().st_size)
        tests = [path for path in made if _SPEC.search(path.name) and ".goto(" in decode(path.read_bytes())]
        if not tests or not (pictures := [path for path in made if path.suffix.lower() in (".png", ".jpg", ".jpeg")]):
            raise CommandFailed("it left no test that opens a route, or no screenshot, in OUTRIDER_STYLE_PROOF_DIR")
        said = f"{self._shown(tests[0])}, with {counted(len(pictures), 'screenshot')}"
        return dict.fromkeys((proposal.fingerprint for proposal in proposals), said)

    def _in_browser(self, proposals: Sequence[Proposal], folder: Path) -> dict[str, str]:
        if not find_spec("playwright"):
            raise CommandFailed("Playwright is missing; install Outrider with its extra, `style`")
        probes = {proposal.fingerprint: probe for proposal in proposals if (probe := _probe_of(proposal))}
        command = self._outside([sys.executable, "-P", "-m", "outrider.researchers.style.browser"], folder)
        visit = msgspec.json.encode(Visit(self._settings, str(folder), probes))
        starts = f"{self._settings.command}\n{shlex.quote(self._settings.browser)}"
        printed = confined_output_of(command._replace(stdin=visit, starts=starts), self._panel)
        return {
            name: f"the route {seen.route} shows it on {counted(seen.elements, 'element')}; see "
            f"{self._shown(folder / seen.screenshot)}, and the test routes.spec.mjs beside it"
            for name, seen in msgspec.json.decode(printed, type=dict[str, Sighting]).items()
        }

    def _by_the_projects_test(self, proposals: Sequence[Proposal]) -> dict[str, str]:
        if not (test := _screenshot_test(Files(self._checkout))):
            raise CommandFailed("the project has no test that opens a route and compares it with a screenshot")
        report = self._panel.workspace.scratch() / "junit.xml"
        reporting = f"--junitxml={report}" if test.endswith(".py") else "--reporter=junit"
        script = f"{self._settings.test} {shlex.join([f'./{test}', reporting])}"
        command = self._outside(["/bin/sh", "-c", script], report.parent)
        variables = {"PLAYWRIGHT_JUNIT_OUTPUT_NAME": str(report), "CI": "true"}
        try:
            confined_output_of(command._replace(variables=variables), self._panel)
        except CommandFailed:
            if failed := next((case for case in junit_cases(report) if case.outcome == "failed"), None):
                raise CommandFailed(f"{failed.id} does not pass: {shorten(failed.message, 200)}") from None
            raise
        if not any(case.outcome == "passed" for case in junit_cases(report)):
            raise CommandFailed(f"no test in {test} ran and passed")
        return dict.fromkeys(
            (proposal.fingerprint for proposal in proposals), f"the project's own {test}, which passed"
        )

    def _outside(self, command: list[str], folder: Path) -> OutsideCommand:
        settings, files = self._settings, Profile(writable=(folder,))
        return OutsideCommand(
            command, self._checkout, settings.timeout_sec, "style", settings, files=files, runs_the_app=True
        )

    def _shown(self, path: Path) -> str:
        return path.relative_to(self._repository.primary).as_posix()


def _probe_of(proposal: Proposal) -> Probe | None:
    try:
        return msgspec.convert(proposal.extra.get("probe"), Probe)
    except msgspec.ValidationError:
        return None


def _screenshot_test(files: Files) -> str:
    """One of the project's own that opens a route and takes its picture, with such pictures in the repository."""
    if not any(map(_SCREENSHOT.search, files.paths)):
        return ""
    for path in filter(_SPEC.search, files.paths):
        text = decode(files.data(path))
        if ".goto(" in text and re.search(r"toHaveScreenshot|\.screenshot\(", text):
            return path
    return ""
