"""Running only some of a Cargo project's tests.

Targets are chosen, and never packages: with fewer packages Cargo turns on fewer features, and builds all again.
"""

import re
import shlex
from posixpath import dirname

from outrider.ecosystems.lone_calls import words_of_lone_call
from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.protocol import Project, TestCall
from outrider.ecosystems.rust.manifests import Target, packages_in, targets_of

# With any other option, such as one that chooses targets, more options would change what it means.
_PLAIN_CALL = re.compile(
    r"cargo (\+\S+ )?test( (--(workspace|all|all-features|no-default-features|release|locked|frozen|offline"
    r"|no-fail-fast|quiet|verbose)|-[qv]|(--features|-F|--exclude|--profile)[ =]\S+))*"
)
_DOC_EXAMPLE = re.compile(r"^\s*//[/!]\s*(```|~~~)|^\s*//[/!] {5}|\bdoc *= *include_str!|/\*[*!]", re.MULTILINE)
_ALL_BUT_DOC_TESTS = "--tests"


def narrowed(call: TestCall) -> str:
    """It is "" if all must run."""
    words, project, files = words_of_lone_call(call.command), call.project, call.only.files
    if not files or not _PLAIN_CALL.fullmatch(" ".join(words)):
        return ""
    targets = {package: list(targets_of(project, package)) for package in packages_in(project)}
    holders = [_targets_with(file, targets) for file in files]
    if not all(holders):
        return ""
    everything = [target for own in targets.values() for target in own]
    options = _options_for({target for found in holders for target in found}, everything)
    names = call.only.names if all(map(str.isidentifier, call.only.names)) else ()
    command = shlex.join([*words, *options, "--", *names])
    in_libraries = [file for file, found in zip(files, holders, strict=True) if any(t.kind == "lib" for t in found)]
    if not _has_doc_tests(project, in_libraries, names):
        return command
    return f"{command}; status=$?; {shlex.join([*words, '--doc'])} && exit $status"


def _targets_with(file: str, targets: dict[str, list[Target]]) -> list[Target]:
    """Those whose first file it is, or else those of which it may be a module."""
    own = next((targets[folder] for folder in folders_above(file) if folder in targets), [])
    first_of = [target for target in own if target.path == file]
    return first_of or [target for target in own if dirname(target.path) in folders_above(file)]


def _options_for(chosen: set[Target], everything: list[Target]) -> list[str]:
    options = set(map(_option, chosen))
    # A target that is named is built and run even if the whole suite leaves it out.
    if any(_option(target) in options and not target.is_always_tested for target in everything):
        return [_ALL_BUT_DOC_TESTS]
    return sorted(options)


def _option(target: Target) -> str:
    return "--lib" if target.kind == "lib" else f"--{target.kind}={target.name}"


def _has_doc_tests(project: Project, files: list[str], names: tuple[str, ...]) -> bool:
    """Among the selected. A doc test has the name of what it documents."""
    sources = "\n".join(map(project.read, files))
    functions = re.findall(r"#\[(?:\w+::)*\w*test\b.*\]\s*(?:#\[.*\]\s*)*(?:async +)?fn +(\w+)", sources)
    return bool(_DOC_EXAMPLE.search(sources)) and not (names and set(names) <= set(functions))
