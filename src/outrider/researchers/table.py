"""The built-in researchers, in the order in which a cycle reports on them."""

from outrider.discover.researcher import Catalogue
from outrider.researchers import (
    codebase_signals,
    dependency_health,
    dogfooding,
    internet,
    lenses,
    open_issues,
    prior_reports,
    quality_resilience,
    self_leverage,
    source_analysis,
    spec_vs_code,
    specialists,
    style,
    trends,
)
from outrider.researchers.hunt import researcher as hunt

RESEARCHERS = Catalogue(
    hunt.RESEARCHER,
    spec_vs_code.RESEARCHER,
    quality_resilience.RESEARCHER,
    prior_reports.RESEARCHER,
    dogfooding.RESEARCHER,
    style.RESEARCHER,
    codebase_signals.RESEARCHER,
    dependency_health.RESEARCHER,
    open_issues.RESEARCHER,
    self_leverage.RESEARCHER,
    source_analysis.RESEARCHER,
    *lenses.RESEARCHERS,
    internet.RESEARCHER,
    *trends.RESEARCHERS,
    specialists.RESEARCHER,
)
