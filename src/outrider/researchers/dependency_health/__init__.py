"""`dependency-health`: what manifests and lock files say, set against the code's imports and the public registries."""

from collections.abc import Iterator

from outrider.discover.inquiry import Code, Inquiry
from outrider.discover.records import Proposal
from outrider.discover.researcher import Researcher
from outrider.index.syntax import FAMILIES
from outrider.researchers.dependency_health.inventory import Inventory
from outrider.researchers.dependency_health.undeclared import undeclared


def research(inquiry: Inquiry) -> Iterator[Proposal]:
    def look(code: Code) -> Iterator[tuple[Inventory, list[Proposal]]]:
        inventory = Inventory(code.index, inquiry.settings.exclude)
        yield inventory, list(undeclared(code, inventory))

    [(inventory, found)] = inquiry.reading(look)
    inquiry.notes += inventory.notes
    yield from found
    if inquiry.settings.internet:
        from outrider.researchers.dependency_health.online import ask_servers  # httpx is slow to import

        yield from ask_servers(inventory, inquiry.settings.servers, inquiry.notes)
    elif inventory.public:
        inquiry.notes.append("The internet is off: no check for vulnerable, yanked or outdated dependencies.")


RESEARCHER = Researcher(
    "dependency-health", research, prior=0.65, languages=FAMILIES, asks_servers=True, kind_in_config="dependency"
)
