"""The signals and their weights. A score is the sum of each weight times its signal's strength, from 0 to 1."""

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
    odd_sibling: 1,
    drifted_twin: 1,
    odd_caller: 1,
    inverse_pair: 1,
    doc_contract: 0.5,
    named_in_docs: 0.5,
    often_fixed: 2,
    recently_changed: 1,
    central: 0.5,
    untested: 0.3,
    text_input: 1,
    error_handling: 0.3,
    branchy: 2,
    size: 2,
}
