"""Ruby, with Bundler. Its test command must be configured."""

from collections.abc import Iterator

from outrider.ecosystems.lock_facts import Fact, fact, outline
from outrider.ecosystems.protocol import Ecosystem


def _gemfile(text: str) -> Iterator[Fact]:
    source: list[str] = []  # a section's first lines say where its gems come from
    for row in outline(text):
        if row[1:2] == ["specs:"] and len(row) > 2:
            name, version = row[2].split()
            yield fact(" ".join(row[3:]) or f"from {' '.join(source)}", name, version.strip("()"))
        elif row[0] == "CHECKSUMS" and len(row) == 2:
            name, version, *checksums = row[1].split()
            yield fact(" ".join(checksums) or "no checksum", name, version.strip("()"))
        else:
            if len(row) == 1:
                source = []
            if row[-1] != "specs:":
                source.append(row[-1])
            yield fact(" ".join(row))


class Ruby(Ecosystem):
    build_files = r"gemfile|[^/]+\.gemspec"
    lock_files = {"Gemfile.lock": _gemfile}
