"""The proof of work of the kind `dependency`."""

from outrider.proof.kinds.no_failing_test import NoFailingTest


class Dependency(NoFailingTest):
    name = "dependency"
