"""A finding about the look stands only with a route-level Playwright test and screenshots."""

import re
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
from outrider.base.repository import Repository
from outrider.base.text import decode
from outrider.base.wording import counted
from outrider.discover.commands import CommandFailed, output_of, run_on_proposals
from outrider.discover.files import Files
from outrider.discover.records import Proposal
from outrider.discover.style.records import PROOF_KEY, Probe
from outrider.discover.tuning import for_commands

SOURCE = "style-normalization"

_SPEC = re.compile(r"\.(spec|test|e2e)\.[cm]?[jt]sx?$|(^|/)test_[^/]*\.py$")
_SCREENSHOT = re.compile(r"(?i)(snapshots|screenshots)[^/]*/(.+/)?[^/]+\.png$")
_NO_PROVER = "there is no Playwright test with screenshots, and nothing is configured to make one"


class Visit(Struct, frozen=True):
    """What the built-in prover is given."""

    settings: StyleSettings
    folder: str  # for what it makes
    probes: dict[str, Probe]  # by a finding's id


class Sighting(Struct, frozen=True):
    route: str
    elements: int
    screenshot: str


class Prover:
    """`checkout` is where the app is started."""

    def __init__(
        self, repository: Repository, checkout: Path, settings: StyleSettings, command: str, panel: Panel
    ) -> None:
        self._repository, self._checkout, self._panel = repository, checkout, panel
        self._settings, self._command = settings, command

    def sift(self, proposals: list[Proposal], number: int, files: Files) -> tuple[list[Proposal], list[Proposal]]:
        """Those that stand, and those that are refuted. `number` is the round's."""
        if not (own := [each for each in proposals if each.source == SOURCE]):
            return proposals, []
        folder, proofs, lack = self._repository.named(SOURCE, str(number)), dict[str, str](), _NO_PROVER
        try:
            if self._command or self._settings.command:
                self._repository.prepare()
                folder.mkdir(parents=True, exist_ok=True)
                same = [each for each in own if all(self._is_as_checked_out(e.path, files) for e in each.locations)]
                proofs = (self._by_command if self._command else self._in_browser)(same, folder) if same else {}
                lack = "no route of the app, as it is checked out, shows it"
            elif existing := _existing(files):
                proofs = dict.fromkeys((each.fingerprint for each in own), existing)
            else:
                self._panel.warn(
                    f"{counted(len(own), 'finding')} about the look had no proof: `outrider style` shows them."
                )
        except CommandFailed as error:
            self._panel.warn(f"The style prover failed: {error}.")
            lack = f"the prover failed: {error}"
        if not proofs and not self._command:  # or a night of dry rounds would fill the disk with pictures
            shutil.rmtree(folder, ignore_errors=True)
        standing = [
            replace(each, extra=each.extra | {PROOF_KEY: proofs[each.fingerprint]}) if each.source == SOURCE else each
            for each in proposals
            if each.source != SOURCE or each.fingerprint in proofs
        ]
        unproven = (each for each in own if each.fingerprint not in proofs)
        return standing, [replace(each, verdict="refuted", reason=f"no proof: {lack}") for each in unproven]

    def _is_as_checked_out(self, path: str, files: Files) -> bool:
        return files.data(path) == Files(self._checkout).data(path)

    def _by_command(self, proposals: Sequence[Proposal], folder: Path) -> dict[str, str]:
        seconds = self._settings.timeout_sec
        run_on_proposals(self._command, proposals, self._checkout, seconds, self._panel, STYLE_PROOF_DIR=str(folder))
        made = sorted(each for each in folder.rglob("*") if each.is_file() and each.stat().st_size)
        tests = [each for each in made if _SPEC.search(each.name) and ".goto(" in decode(each.read_bytes())]
        if not tests or not (pictures := [each for each in made if each.suffix.lower() in (".png", ".jpg", ".jpeg")]):
            raise CommandFailed("it left no test that opens a route, or no screenshot, in OUTRIDER_STYLE_PROOF_DIR")
        said = f"{self._shown(tests[0])}, with {counted(len(pictures), 'screenshot')}"
        return dict.fromkeys((each.fingerprint for each in proposals), said)

    def _in_browser(self, proposals: Sequence[Proposal], folder: Path) -> dict[str, str]:
        if not find_spec("playwright"):
            raise CommandFailed("Playwright is missing; install Outrider with its extra, `style`")
        probes = {each.fingerprint: probe for each in proposals if (probe := _probe_of(each))}
        command = [sys.executable, "-P", "-m", "outrider.discover.style.browser"]
        visit = msgspec.json.encode(Visit(self._settings, str(folder), probes))
        printed = output_of(command, self._checkout, for_commands(), visit, self._settings.timeout_sec, self._panel)
        return {
            name: f"the route {seen.route} shows it on {counted(seen.elements, 'element')}; see "
            f"{self._shown(folder / seen.screenshot)}, and the test routes.spec.mjs beside it"
            for name, seen in msgspec.json.decode(printed, type=dict[str, Sighting]).items()
        }

    def _shown(self, path: Path) -> str:
        return path.relative_to(self._repository.primary).as_posix()


def _probe_of(proposal: Proposal) -> Probe | None:
    try:
        return msgspec.convert(proposal.extra.get("probe"), Probe)
    except msgspec.ValidationError:
        return None


def _existing(files: Files) -> str:
    """A test of the project's own that opens a route and takes its picture, with such pictures in the repository."""
    pictures = list(filter(_SCREENSHOT.search, files.paths))
    for path in filter(_SPEC.search, files.paths) if pictures else ():
        text = decode(files.data(path))
        if ".goto(" in text and re.search(r"toHaveScreenshot|\.screenshot\(", text):
            return f"the project's own {path}, with {counted(len(pictures), 'screenshot')}"
    return ""
