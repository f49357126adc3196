"""The signals and their weights. A score is the sum of each weight times its signal's strength, from 0 to 1.

The weights are rounded from a fit to past fixes. Those that tell a hunter exactly what to try weigh more than they fit.
"""

from collections.abc import Callable, Iterable

from outrider.researchers.hunt.leads.callers import odd_caller
from outrider.researchers.hunt.leads.changes import often_fixed, recently_changed
from outrider.researchers.hunt.leads.inverses import inverse_pair
from outrider.researchers.hunt.leads.project import Hint, Project
from outrider.researchers.hunt.leads.promises import doc_contract, named_in_docs
from outrider.researchers.hunt.leads.shape import branchy, error_handling, size, text_input, type_error
from outrider.researchers.hunt.leads.siblings import drifted_twin, odd_sibling
from outrider.researchers.hunt.leads.unfinished import unfinished_fix
from outrider.researchers.hunt.leads.use import central, untested

WEIGHTS: dict[Callable[[Project], Iterable[Hint]], float] = {
    unfinished_fix: 5,
    type_error: 3,
    odd_sibling: 1.2,
    drifted_twin: 0.8,
    odd_caller: 0.8,
    inverse_pair: 0.8,
    doc_contract: 0.5,
    named_in_docs: 0.3,
    often_fixed: 1.5,
    recently_changed: 1.5,
    central: 0.2,
    untested: 0.2,
    text_input: 0.7,
    error_handling: 0.3,
    branchy: 1.5,
    size: 3,
}
