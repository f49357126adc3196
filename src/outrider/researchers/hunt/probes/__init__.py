"""The checks that need no agent."""

from outrider.researchers.hunt.probes import clean_install, doc_examples, newest_dependencies, other_order
from outrider.researchers.hunt.probes.protocol import Probe

PROBES: tuple[Probe, ...] = (
    Probe("clean-install", clean_install.run, needs_internet=True),
    Probe("newest-dependencies", newest_dependencies.run, needs_internet=True, runs_the_suite=True),
    Probe("doc-examples", doc_examples.run),
    Probe("test-order", other_order.run, runs_the_suite=True),
)
