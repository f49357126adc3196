"""`package.json`, and the lock files of npm, Yarn and pnpm."""

import json
import re
from collections.abc import Iterator
from typing import Any

from outrider.index.imports.project import as_table
from outrider.index.manifests.document import ManifestText, is_public, string
from outrider.index.manifests.records import Dependency, Manifest

_SECTIONS = ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies")
_EXACT = re.compile(r"[=v]?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)")
_NAME = r"(?:@[^@/\s]+/)?[^@/\s:'\"]+"
_ALIAS = re.compile(rf"npm:({_NAME})(?:@(.*))?")
_YARN_ENTRY = re.compile(rf'"?({_NAME})@(?:npm:({_NAME})@)?([^",]*)')
_YARN_FIELD = re.compile(r'( +)"?([^\s":]+)"?:? *"?([^"]*)')
# `/name/1.0.0_peer:` in version 5, `/name@1.0.0(peer):` in 6, `name@1.0.0:` in 9.
_PNPM_ENTRY = re.compile(rf"  ['\"]?/?({_NAME})[@/](\d+\.\d+\.\d+[A-Za-z0-9.+-]*)[_('\":]")


def package_json(document: ManifestText) -> Manifest | None:
    data = as_table(json.loads(document.text))
    found = []
    for section in _SECTIONS:
        for key, value in as_table(data, section).items():
            alias = _ALIAS.fullmatch(string(value))
            name, wanted = (alias[1], alias[2] or "") if alias else (key, string(value))
            is_peer = section == "peerDependencies"  # the user's choice of version, not this project's
            wanted = "" if is_peer or wanted.startswith("catalog:") else wanted
            found.append(
                Dependency(
                    "npm",
                    name,
                    document.find(key, f'"{section}"'),
                    exact[1] if (exact := _EXACT.fullmatch(wanted)) else "",
                    wanted,
                    alias=key if alias else "",
                    dev=section == "devDependencies",
                    private=":" in wanted or "/" in wanted,
                    held=bool(alias) or is_peer,
                )
            )
    name = string(data.get("name"))
    # `{"type": "module"}` only marks a folder.
    return Manifest("npm", document.path, found, name) if name or data.keys() & {*_SECTIONS, "workspaces"} else None


def package_lock(document: ManifestText) -> Manifest:
    data = as_table(json.loads(document.text))
    found = []
    for key, entry in as_table(data, "packages").items() or _nested(as_table(data, "dependencies")):
        entry = as_table(entry)
        if "packages" in data and "node_modules/" not in key:
            continue
        name, version = string(entry.get("name")) or key.rpartition("node_modules/")[2], string(entry.get("version"))
        if alias := _ALIAS.fullmatch(version):
            name, version = alias[1], alias[2] or ""
        sections = ("requires", *_SECTIONS[:3]) if "packages" in data else ("requires",)
        found.append(
            Dependency(
                "npm",
                name,
                document.onward(f'"{key}": {{', '"version"'),
                version,
                direct=False,
                dev=bool(entry.get("dev")),
                private=not _EXACT.fullmatch(version) or ("resolved" in entry and not is_public(entry["resolved"])),
                requires=tuple(required for section in sections for required in as_table(entry, section)),
            )
        )
    return Manifest("npm", document.path, found, is_lock=True)


def _nested(entries: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, entry in entries.items():
        yield name, entry
        yield from _nested(as_table(entry, "dependencies"))


def yarn_lock(document: ManifestText) -> Manifest:
    """Yarn 1's own format, and the YAML of later versions, which is laid out alike."""
    found = []
    for number, block in _blocks(document, 1, len(document.lines), indent=""):
        if not (head := _YARN_ENTRY.match(block[0])):
            continue
        rows = [field_line.groups() for line in block[1:] if (field_line := _YARN_FIELD.match(line))]
        fields = {key: value for indent, key, value in rows if len(indent) == 2}
        elsewhere = re.search("[:/]", head[3].removeprefix("npm:")) or "__archiveUrl" in fields.get("resolution", "")
        found.append(
            Dependency(
                "npm",
                head[2] or head[1],
                document.at(number, number + (len(block) > 1)),
                fields.get("version", ""),
                direct=False,
                # A patched package is listed a second time, as it is in the registry.
                private=bool(elsewhere) or ("resolved" in fields and not is_public(fields["resolved"])),
                requires=tuple(key for indent, key, _ in rows if len(indent) == 4),
            )
        )
    return Manifest("npm", document.path, found, is_lock=True)


def pnpm_lock(document: ManifestText) -> Manifest:
    """Read by line, since a YAML parser takes seconds. No `requires`: under pnpm, code can't import those."""
    found = []
    for start, section in _blocks(document, 1, len(document.lines), indent=""):
        if section[0] != "packages:":
            continue
        for number, block in _blocks(document, start + 1, start + len(section) - 1, indent="  "):
            if head := _PNPM_ENTRY.match(block[0]):
                tarball = re.search(r"tarball: ['\"]?([^\s,}'\"]+)", " ".join(block))
                private, dev = bool(tarball and not is_public(tarball[1])), "    dev: true" in block
                place = document.at(number)
                found.append(Dependency("npm", head[1], place, head[2], direct=False, dev=dev, private=private))
    return Manifest("npm", document.path, found, is_lock=True)


def _blocks(document: ManifestText, first: int, last: int, indent: str) -> list[tuple[int, list[str]]]:
    """Each line with just this indent, by number, together with the deeper ones under it."""
    blocks: list[tuple[int, list[str]]] = []
    for number, line in enumerate(map(str.rstrip, document.lines[first - 1 : last]), first):
        if line and not line.startswith(f"{indent} "):
            blocks.append((number, []))
        if blocks:
            blocks[-1][1].append(line)
    return blocks
