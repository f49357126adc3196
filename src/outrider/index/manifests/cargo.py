"""`Cargo.toml` and `Cargo.lock`."""

import re

from outrider.base.limits import load_toml
from outrider.index.imports.project import as_table
from outrider.index.manifests.document import ManifestText, string, tables
from outrider.index.manifests.records import Dependency, Manifest

_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")
_CRATES_IO = ("registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/")


def cargo_toml(document: ManifestText) -> Manifest:
    data = load_toml(document.text)
    patched = as_table(data, "patch", "crates-io")
    found = []
    for owner in (data, as_table(data, "workspace"), *as_table(data, "target").values()):
        for section in _SECTIONS:
            for key, value in as_table(owner, section).items():
                entry = as_table(value) or {"version": value}
                wanted, name = string(entry.get("version")), string(entry.get("package")) or key
                header = f"{section}.{key}]"
                place = document.find(key, f"{section}]")
                place = document.onward(header, "version") if header in document.text else place
                found.append(
                    Dependency(
                        "crates.io",
                        name,
                        place,
                        pin[1] if (pin := re.fullmatch(r"= ?(\d+\.\d+\.\d+[\w.+-]*)", wanted)) else "",
                        wanted,
                        alias=key if key != name else "",
                        dev=section.startswith("dev"),
                        private=bool({"git", "path", "registry", "registry-index"} & entry.keys()) or name in patched,
                        held=key != name or document.is_explained(place),
                    )
                )
    return Manifest("crates.io", document.path, found, string(as_table(data, "package").get("name")))


def cargo_lock(document: ManifestText) -> Manifest:
    found = [
        Dependency(
            "crates.io",
            name := string(entry.get("name")),
            document.onward(f'name = "{name}"', "version = "),
            string(entry.get("version")),
            direct=False,
            private=entry.get("source") not in _CRATES_IO,
        )
        for entry in tables(load_toml(document.text).get("package"))
    ]
    return Manifest("crates.io", document.path, found, is_lock=True)
