"""Running one built-in researcher on a real repository."""

import msgspec

from outrider.base.config.settings import DiscoverSettings
from outrider.discover.inquiry import Inquiry
from outrider.researchers.table import RESEARCHERS


def inquiry_for(repo, **settings):
    return Inquiry(str(repo.root), settings=msgspec.convert({"internet": False} | settings, DiscoverSettings))


def findings(repo, source, rule=None, inquiry=None, **settings):
    """Its proposals, or those of one rule."""
    found = list(RESEARCHERS.named[source].research(inquiry or inquiry_for(repo, **settings)))
    return [each for each in found if rule in (None, each.rule)]


def places(proposals):
    return sorted(f"{each.locations[0].path}:{each.locations[0].start}" for each in proposals)
