"""The proof of a change to configuration: a gap check. Where none can be had, it needs a test, as a feature does."""

from msgspec.structs import replace

from outrider.proof.gate import Gate
from outrider.proof.kinds.failing_test import FEATURE
from outrider.proof.kinds.no_failing_test import GAP_CHECK, NoFailingTest, with_a_gap_check
from outrider.proof.protocol import Opening
from outrider.proof.records import Progress


class Config(NoFailingTest):
    name = "config"
    evidence_kind = GAP_CHECK
    own_code = ("config",)
    rules = (
        "You may change configuration, documents and comments. "
        "Leave the project's source code and the tests' assertions as they are."
    )

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        progress = with_a_gap_check(gate, progress)
        return super().begin(gate, progress) if progress.gap_checks else Opening(replace(progress, kind=FEATURE.name))
