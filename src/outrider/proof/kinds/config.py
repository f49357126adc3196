"""The proof of a change to configuration: a gap check. Where none can be had, it needs a test, as a feature does."""

from msgspec.structs import replace

from outrider.base.text import decode, printable
from outrider.index.roles import role
from outrider.proof.changed_files import files_between
from outrider.proof.gate import Gate
from outrider.proof.kinds.failing_test import FEATURE
from outrider.proof.kinds.no_failing_test import GAP_CHECK, NoFailingTest, with_a_gap_check
from outrider.proof.protocol import Opening
from outrider.proof.records import Progress
from outrider.proof.refusal import Refusal

_COMMENT = ("#", "//", ";", "<!--")


class Config(NoFailingTest):
    name = "config"
    evidence_kind = GAP_CHECK
    own_code = ("config",)
    rules = (
        "You may change configuration, documents and comments. "
        "Leave the project's source code and the tests' assertions as they are."
    )

    def show(self, gate: Gate, progress: Progress) -> list[str]:
        """Only the gap check vouches for it, so a comment that has its words must not do."""
        files = files_between(gate.bench.objects, progress.base, progress.draft)
        lines = [line.strip() for file in files if role(file.path) == "config" for line in decode(file.new).split("\n")]
        for needle in (str(check["needle"]) for check in progress.gap_checks if check.get("kind") == "absent"):
            having = [line for line in lines if needle in line]
            if having and all(line.startswith(_COMMENT) for line in having) and not needle.strip().startswith(_COMMENT):
                raise Refusal(f"`{printable(needle)}` stands only in a comment, which sets nothing.")
        return []

    def begin(self, gate: Gate, progress: Progress) -> Opening:
        progress = with_a_gap_check(gate, progress)
        return super().begin(gate, progress) if progress.gap_checks else Opening(replace(progress, kind=FEATURE.name))
