"""The proof of work of the kind `docs`."""

from outrider.proof.kinds.no_failing_test import NoFailingTest


class Docs(NoFailingTest):
    name = "docs"
