"""The checks that need no agent."""

from outrider.researchers.hunt.probes.protocol import Probe

PROBES: tuple[Probe, ...] = ()
