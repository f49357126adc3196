"""The suite on trees that a hunter had a part in. No reviewer reads those, so none is ever set up with the network."""

from outrider.discover.ground import Ground
from outrider.proof.refusal import Refusal
from outrider.workbench.setting_up import Failure, steering_changes
from outrider.workbench.suite import NoBaseline, Suite

_FEWEST_SECONDS, _TIMES_THE_SUITE = 300, 3


def _refuse() -> None:
    raise Refusal("It would have to be set up anew, with the network.")


class OfflineSuite(Suite):
    def __init__(self, ground: Ground) -> None:
        super().__init__(*ground, approve=_refuse)

    @classmethod
    def with_a_short_deadline(cls, ground: Ground) -> "OfflineSuite":
        """By how long the whole suite takes. A test of a hang must not cost the night."""
        with Suite(*ground) as usual:
            seconds = usual.baseline(ground.head).seconds
        suite = cls(ground)
        suite.seconds = max(_FEWEST_SECONDS, round(_TIMES_THE_SUITE * seconds))
        return suite

    def prepare(self, tree: str) -> Failure | None:
        """Where set-up can't be repeated offline, what it made at the head serves.

        That shows no false bug: the accused code is the head's. But a trap in code that set-up builds is not sprung.
        """
        if steering_changes(self.objects, self._base, tree, self.commands):
            return super().prepare(tree)
        if self.commands not in self._bench.built_only_online:
            try:
                return super().prepare(tree)
            except Refusal:
                self._bench.built_only_online.add(self.commands)
        if failure := super().prepare(self._base):
            raise NoBaseline(self._base, failure)
        self.slot.hold(tree)
        return None
