"""Rust, with Cargo."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from outrider.base.limits import load_toml
from outrider.ecosystems.lock_facts import toml_facts
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Read, Reporting, TestCall
from outrider.ecosystems.records import Case, Outcome, Part
from outrider.ecosystems.sections import sections

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed"}
_MANIFEST_SECTIONS = (
    "test lints profile.test lib.test lib.doctest lib.harness package.autotests workspace.lints workspace.members "
    "workspace.exclude workspace.default-members"
)


class Rust(Ecosystem):
    manifests = ("Cargo.toml",)
    build_files = r"cargo\.toml|build\.rs"
    lock_files = {"Cargo.lock": toml_facts}

    test_configuration = r"\.cargo/config(\.toml)?|nextest\.toml|rust-toolchain(\.toml)?"
    lint_configuration = r"\.?(clippy|rustfmt)\.toml"
    guarded_parts = {"cargo.toml": sections(load_toml, _MANIFEST_SECTIONS)}
    asks_if_tested = r"cfg!\(test\)|cfg\(not\(test\)\)"

    languages = ("rust",)
    inline_test = r"(?:\s*(?:#\[.*|//.*)\n)*?\s*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)"

    built = ("target",)
    stores = {"CARGO_HOME": "cargo"}
    withheld_variables = "CARGO_TARGET_DIR"

    def detect(self, project: Project) -> Detected | None:
        if "Cargo.toml" not in project.paths:
            return None
        if _is_a_workspace(project.read):
            return Detected(Part("cargo fetch", "cargo test --workspace"), ("cargo",))
        is_member = any(map(_is_a_workspace, project.above))
        return Detected(Part("cargo fetch", "cargo test"), ("cargo",), is_tested_from_above=is_member)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        _share_cargo_config(places.packages / "cargo")
        return {"CARGO_TERM_COLOR": "never"}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"CARGO_NET_OFFLINE": "true"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        command, runs = re.subn(r"\b(cargo +(?:\+\S+ +)?test)\b([^;&|]*)", _naming_every_test, call.command)
        return Reporting(command, cases=cargo_cases) if runs else Reporting(command)


def cargo_cases(lines: list[str]) -> Iterator[Case]:
    text = "\n".join(lines)
    heading = r"^ +(?:Running (?:unittests )?(\S+) \(.*/([^/]+?)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$"
    before, *sections = re.split(heading, text, flags=re.MULTILINE)
    if re.search(r"^error: could not compile", before, re.MULTILINE):
        yield Case("build", "broken", before[max(0, before.find("\nerror")) :].strip())
    for source, target, doc_tests, section in zip(*[iter(sections)] * 4, strict=True):
        place = doc_tests or f"{target} {source}"
        said = dict(re.findall(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", section, re.M | re.DOTALL))
        for name, word in re.findall(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", section, re.M):
            steady = re.sub(r" \(line \d+\)", "", name)  # a doc test moves with the lines above it
            yield Case(f"{place}::{steady}", _OUTCOMES.get(word, "skipped"), said.get(name, "").strip())
        if "\ntest result: " not in section and "\nrunning " in section:
            yield Case(place, "broken", section.strip())


def _naming_every_test(call: re.Match[str]) -> str:
    return f"{call[1]} --no-fail-fast" + re.sub(r" +(-q|--quiet|--no-fail-fast)(?= |$)", "", call[2])


def _is_a_workspace(read: Read) -> bool:
    return "[workspace]" in read("Cargo.toml")


def _share_cargo_config(home: Path) -> None:
    """It names the user's mirrors, and would be lost with their CARGO_HOME."""
    config = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    home.mkdir(parents=True, exist_ok=True)
    if config.is_file():
        with suppress(FileExistsError):
            (home / config.name).symlink_to(config)
