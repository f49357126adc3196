"""Rust, with Cargo."""

import os
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from outrider.base.limits import load_toml
from outrider.ecosystems.hunting import Examples, Release, Upgrade
from outrider.ecosystems.lock_facts import toml_facts
from outrider.ecosystems.practice import Practice
from outrider.ecosystems.protocol import Detected, Ecosystem, Places, Project, Read, Reporting, Site, TestCall
from outrider.ecosystems.records import Part
from outrider.ecosystems.rust import hunting, standards
from outrider.ecosystems.rust.manifests import packages_in, targets_of, without_new_test_tables
from outrider.ecosystems.rust.narrowing import narrowed
from outrider.ecosystems.rust.reports import cargo_cases, naming_every_test, runs_cargo_test
from outrider.ecosystems.sections import sections, table_of
from outrider.ecosystems.standards import Tool

_MANIFEST_SECTIONS = (
    "test lints profile.test lib.test lib.doctest lib.harness package.autotests workspace.lints workspace.members "
    "workspace.exclude workspace.default-members profile.dev.debug-assertions profile.dev.overflow-checks"
)


class Rust(Ecosystem):
    manifests = ("Cargo.toml",)
    code_files = r"[^/]*\.rs"
    build_files = r"cargo\.toml|build\.rs"
    lock_files = {"Cargo.lock": toml_facts}

    test_configuration = r"\.cargo/config(\.toml)?|nextest\.toml|rust-toolchain(\.toml)?"
    lint_configuration = r"\.?(clippy|rustfmt)\.toml"
    guarded_parts = {"cargo.toml": sections(load_toml, _MANIFEST_SECTIONS)}
    asks_if_tested = r"cfg!\(test\)|cfg\(not\(test\)\)"

    languages = ("rust",)
    inline_test = r"(?:\s*(?:#\[.*|//.*)\n)*?\s*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)"

    traps = {"rust": 'if ARMED > 0 { panic!(concat!("FIRST", "SECOND")) }'}
    failures = {"rust": "assert_eq!(ONE, OTHER);"}
    runner_call = r"\bcargo +(\+\S+ +)?test\b"

    installed = ("Cargo.lock",)  # where the project commits none
    built = ("target",)
    stores = {"CARGO_HOME": "cargo"}
    withheld_variables = "CARGO_(BUILD_)?TARGET_DIR|CARGO_BUILD_BUILD_DIR"

    def detect(self, project: Project) -> Detected | None:
        if "Cargo.toml" not in project.paths:
            return None
        is_root = _is_a_workspace(project.read)
        test = "cargo test --workspace" if is_root else "cargo test"
        # Fetching adds to the lock file what the manifests lack, and keeps all other versions.
        part = Part("cargo fetch", test, relock="cargo fetch")
        otherwise = [Part(f"{test} --no-run", test, relock=part.relock)]  # a build script may need the network
        if is_root:  # some members may not build on this machine
            otherwise.append(Part(part.setup, "cargo test", relock=part.relock))
        is_member = not is_root and any(map(_is_a_workspace, project.above))
        return Detected(part, ("cargo",), is_tested_from_above=is_member, otherwise=tuple(otherwise))

    def without_new_tests(self, path: str, old: str, new: str) -> str:
        return without_new_test_tables(old, new) if path.rpartition("/")[2] == "Cargo.toml" else new

    def standards(self, practice: Practice) -> Iterable[Tool]:
        return standards.tools(practice)

    def variables(self, places: Places, given: Mapping[str, str]) -> dict[str, str]:
        _share_cargo_config(places.packages / "cargo")
        return {"CARGO_TERM_COLOR": "never"}

    def offline_variables(self, packages: Path) -> dict[str, str]:
        return {"CARGO_NET_OFFLINE": "true"}

    def ask_for_report(self, call: TestCall) -> Reporting:
        if not runs_cargo_test(call.command):
            return Reporting(call.command)
        some = narrowed(call)
        command = _removing_old_programs(call) + naming_every_test(some or call.command)
        # One at a time, each is named before it starts, so that one that ends the process is known.
        variables = {"RUST_TEST_THREADS": "1"} if some and call.only.names else {}
        return Reporting(command, variables, cargo_cases, is_partial=bool(some))

    def never_started(self, failure: str) -> bool:
        return failure.endswith("Couldn't compile the test.")  # a doc test

    def release(self, site: Site) -> Release | None:
        return hunting.release(site)

    def upgrade(self, site: Site) -> Upgrade | None:
        return hunting.upgrade(site)

    def examples(self, site: Site) -> Examples | None:
        return None  # `cargo test` runs them


def _is_a_workspace(read: Read) -> bool:
    return "workspace" in table_of(read("Cargo.toml"))


def _removing_old_programs(call: TestCall) -> str:
    """Cargo keeps a program whose source is gone, and a test may start it by its path."""
    built = {f"target/debug/{file.name}" for file in call.folder.glob("target/debug/*") if _is_a_program(file)}
    for package in packages_in(call.project) if built else ():
        built -= {f"target/debug/{target.name}" for target in targets_of(call.project, package) if target.kind == "bin"}
    return f"rm -f {shlex.join(sorted(built))}\n" if built else ""


def _is_a_program(file: Path) -> bool:
    return "." not in file.name and file.is_file()


def _share_cargo_config(home: Path) -> None:
    """It names the user's mirrors, and would be lost with their CARGO_HOME."""
    config = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "config.toml")
    home.mkdir(parents=True, exist_ok=True)
    if config.is_file():
        with suppress(FileExistsError):
            (home / config.name).symlink_to(config)
