"""Running the tests of earlier findings on the present code."""

from msgspec.structs import replace

from outrider.discover.ground import Ground
from outrider.discover.memory import ID_LENGTH
from outrider.discover.records import Proposal
from outrider.discover.store.moving import moved
from outrider.discover.store.records import Finding
from outrider.index.disk_files import Files
from outrider.index.locations import Location
from outrider.researchers.hunt.book import Book
from outrider.researchers.hunt.checks.again import run_again
from outrider.researchers.hunt.checks.offline import OfflineSuite
from outrider.researchers.hunt.scope import Scope


def recheck(ground: Ground, scope: Scope, book: Book) -> None:
    """One that passes is withdrawn. One that can't be run stays as it was."""
    for finding in book.standing():
        found, name = finding.proposal.reproduction, finding.proposal.fingerprint[:ID_LENGTH]
        if not found or not found.patch or found.commit == ground.head:
            continue
        if not (proposal := _in_place(finding, scope.files)) or not scope.has_file(proposal.locations[0].path):
            continue
        with OfflineSuite.with_a_short_deadline(ground) as suite:
            rerun = run_again(found, suite, ground.head)
        output = scope.files.cleaner.text(rerun.output)
        if rerun.outcome == "fails":
            book.confirm(replace(proposal, reproduction=replace(found, output=output, commit=ground.head)))
        elif rerun.outcome == "passes":
            book.withdraw(proposal, ground.head)
        else:
            ground.bench.say(f"The test of {name} can't be run now; `outrider findings run {name}` says why.")


def _in_place(finding: Finding, files: Files) -> Proposal | None:
    """If its line was edited, it moves to the head of the same definition. None if that is gone too."""
    if finding.is_in_the_files:
        return finding.proposal
    old = finding.proposal.locations[0]
    definitions = files.definitions(old.path) if files.is_file(old.path) else ()
    if not (line := next((one.line for one in definitions if one.qualified_name == old.definition), 0)):
        return None
    return moved(finding.proposal, [(old, Location(old.path, line, line, old.definition))], files)
