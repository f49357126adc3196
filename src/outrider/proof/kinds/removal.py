"""The proof of work of the kind `removal`."""

from outrider.proof.kinds.no_failing_test import NoFailingTest


class Removal(NoFailingTest):
    name = "removal"
