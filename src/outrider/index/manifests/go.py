"""`go.mod`, which is manifest and lock file in one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.records import Dependency, Manifest


class Directive(NamedTuple):
    verb: str
    words: list[str]
    comment: str  # on its line, or else just above
    line: int


def directives(text: str) -> Iterator[Directive]:
    block = above = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        words = re.findall(r"[()]|[^\s()\"`,\[\]]+", code)
        if words[-1:] == ["("]:
            block = words[0]
        elif words == [")"]:
            block = ""
        elif words:
            verb, *rest = [block, *words] if block else words
            yield Directive(verb, rest, comment.strip() or above, number)
        above = "" if words else comment.strip()


def go_mod(document: ManifestText) -> Manifest | None:
    listed = [directive for directive in directives(document.text) if directive.words]
    replacements = {
        tuple(directive.words[: directive.words.index("=>")]): directive
        for directive in listed
        if directive.verb == "replace" and "=>" in directive.words[:-1]
    }
    found = []
    for verb, words, comment, line in listed:
        if verb != "require" or len(words) != 2:
            continue
        name, version = words
        direct = not comment.startswith("indirect")
        dependency = Dependency("Go", name, document.at(line), version, direct=direct, held=direct and bool(comment))
        if replacement := replacements.get((name, version)) or replacements.get((name,)):
            target, *rest = replacement.words[replacement.words.index("=>") + 1 :]
            place = document.at(replacement.line)
            replaced = dependency._replace(name=target, version="".join(rest), alias=name, place=place, held=True)
            dependency = replaced if rest else dependency._replace(private=True)
        found.append(dependency)
    module = next((directive.words[0] for directive in listed if directive.verb == "module"), "")
    return Manifest("Go", document.path, found, module) if module else None
