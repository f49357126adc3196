"""The proof that each kind of work needs, from the strongest down."""

from outrider.proof.kinds.config import Config
from outrider.proof.kinds.dependency import Dependency
from outrider.proof.kinds.docs import Docs
from outrider.proof.kinds.failing_test import DEFECT, FEATURE
from outrider.proof.kinds.more_tests import MoreTests
from outrider.proof.kinds.performance import Performance
from outrider.proof.kinds.refactor import Refactor
from outrider.proof.kinds.removal import Removal
from outrider.proof.protocol import Proof
from outrider.proof.records import Evidence, Progress

PROOFS: dict[str, Proof] = {
    proof.name: proof
    for proof in (DEFECT, FEATURE, Performance(), Refactor(), Docs(), Config(), Dependency(), MoreTests(), Removal())
}


def stronger_than(kind: str) -> list[str]:
    """The kinds that leave the code's behaviour untouched each allow other files, so none of them is above another."""
    above = list(PROOFS)[: list(PROOFS).index(kind)]
    return [name for name in above if PROOFS[name].behaviour != "untouched"]


def proof_in_use(kind: str, progress: Progress) -> Proof:
    """That of the work's kind, unless it has given way to a stronger one."""
    return PROOFS[progress.kind if progress.kind in stronger_than(kind) else kind]


def proof_behind(evidence: Evidence) -> Proof:
    return next(proof for proof in PROOFS.values() if proof.evidence_kind == evidence.kind)
