"""The proof that each kind of work needs, from the strongest down."""

from outrider.proof.failing_test import DEFECT, FEATURE
from outrider.proof.gap_check import ClosedGap
from outrider.proof.protocol import Proof
from outrider.proof.records import Evidence, Progress

PROOFS: dict[str, Proof] = {
    "defect": DEFECT,
    "feature": FEATURE,
    "docs": ClosedGap(own_code=("example",), may_change_doc_tests=True),
    "config": ClosedGap(own_code=("config",)),
    "dependency": ClosedGap(own_code=("config", "vendored")),
    "tests": ClosedGap(may_repair_tests=True),
    "removal": ClosedGap(may_remove_code=True),
}


def proof_in_use(kind: str, progress: Progress) -> Proof:
    """That of the work's kind, unless it has given way to another."""
    return next(proof for proof in (PROOFS[kind], *PROOFS.values()) if proof.name == progress.kind)


def proof_behind(evidence: Evidence) -> Proof:
    return next(proof for proof in PROOFS.values() if proof.evidence_kind == evidence.kind)
