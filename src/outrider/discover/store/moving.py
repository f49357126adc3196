"""A kept proposal, with its citations brought up to where the lines are now."""

from collections.abc import Sequence

from msgspec.structs import replace

from outrider.discover import claims
from outrider.discover.evidence import located
from outrider.discover.records import Proposal
from outrider.index.disk_files import Files
from outrider.index.locations import Location

Move = tuple[Location, Location]  # where lines were, and where they are


def moved(proposal: Proposal, moves: Sequence[Move], files: Files) -> Proposal:
    """Its locations become those that `moves` lead to, with their present code."""
    if not moves:
        return proposal

    def cited_now(path: str, line: int) -> tuple[str, int]:
        # Evidence may give only the end of a path, and a line that is a little off.
        in_file = [(old, new) for old, new in moves if f"/{old.path}".endswith(f"/{path.removeprefix('./')}")]
        if not in_file:
            return path, line
        old, new = min(in_file, key=lambda move: abs(move[0].start - line))
        return (path if new.path == old.path else new.path), max(1, line + new.start - old.start)

    check = proposal.gap_check
    new_paths = {old.path: new.path for old, new in moves}
    if isinstance(check, dict) and check.get("haystack") in new_paths:
        check = check | {"haystack": new_paths[check["haystack"]]}
    subjects = tuple(new_paths.get(subject, subject) for subject in proposal.subjects)
    evidence = claims.with_citations_changed(proposal.evidence, cited_now, new_paths)
    places = tuple(new for _, new in moves)
    return located(replace(proposal, evidence=evidence, locations=places, gap_check=check, subjects=subjects), files)
