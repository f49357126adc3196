"""PHP, with Composer. Its test command must be configured."""

from collections.abc import Iterator

from outrider.ecosystems.lock_facts import Fact, json_table, other_facts, package_facts
from outrider.ecosystems.protocol import Ecosystem


def _composer(text: str) -> Iterator[Fact]:
    data = json_table(text)
    for section in ("packages", "packages-dev"):
        for entry in data.pop(section, []):
            yield from package_facts(entry["name"], entry | {"in section": section})
    yield from other_facts(data)


class Php(Ecosystem):
    build_files = r"composer\.json"
    lock_files = {"composer.lock": _composer}
