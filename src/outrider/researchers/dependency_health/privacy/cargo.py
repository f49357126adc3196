"""Cargo's settings that put another source in the place of crates.io. Its lock file still names crates.io then."""

from collections.abc import Iterator
from pathlib import Path

from outrider.base.limits import load_toml
from outrider.index.imports.project import as_table
from outrider.researchers.dependency_health.privacy.places import (
    ALL,
    Places,
    Withholding,
    has_private_index,
    named_by,
    variables,
)

_NAMES = ("config.toml", "config")


def rules(places: Places) -> Iterator[Withholding]:
    homes = [Path.home() / ".cargo", *named_by("CARGO_HOME")]
    files = [home / name for home in homes for name in _NAMES]
    yield from places.rules(_config, [f".cargo/{name}" for name in _NAMES], files)
    yield from map(Withholding, variables("CARGO_SOURCE_CRATES_IO_REPLACE_WITH"))


def _config(text: str) -> Iterator[str]:
    settings = load_toml(text)
    for name, entry in as_table(settings, "patch", "crates-io").items():
        yield str(as_table(entry).get("package", name))
    if replacement := as_table(settings, "source", "crates-io").get("replace-with"):
        source = as_table(settings, "source", str(replacement))
        address = source.get("registry") or as_table(settings, "registries", str(replacement)).get("index")
        is_vendored = "directory" in source  # `cargo vendor` copied it from crates.io
        if not is_vendored and (not address or has_private_index(str(address).removeprefix("sparse+"))):
            yield ALL
