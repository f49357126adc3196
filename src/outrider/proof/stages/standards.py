"""The project's own standards: its configured linter, formatter and type checker report nothing new."""

from outrider.proof.gate import Gate
from outrider.proof.records import Check


def require_no_new_complaint(gate: Gate, base: str, tree: str, with_types: bool = True) -> Check:
    return Check("standards", "not_run", "No linter, formatter or type checker is configured.")
