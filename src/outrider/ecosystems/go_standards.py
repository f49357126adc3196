"""gofmt, go vet and golangci-lint."""

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname

from outrider.ecosystems.paths import folders_above
from outrider.ecosystems.practice import Practice, options_in
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.standards import Tool, diffs, lines_like

_OWN_CODE = re.compile(r"(?!(.*/)?(testdata|vendor|[._][^/]*)/).*\.go", re.DOTALL)
_GOLANGCI = "golangci-lint run|hook:golangci-lint|hook:golangci-lint-full|action:golangci/golangci-lint-action"
# Its config may tell it to mend, or to show only some of what it finds.
_SHOWING_ALL = (
    *("--fix=false", "--new=false", "--new-from-rev=", "--uniq-by-line=false"),
    *("--max-issues-per-linter=0", "--max-same-issues=0", "--allow-parallel-runners"),
)
_GOLANGCI_OFF = r"^// ?nolint.*\n(?://.*\n)*package |^//lint:file-ignore|^// Code generated .* DO NOT EDIT"

_read = lines_like(r"(?:vet: )?(\S.*?\.go):(\d+)(?::\d+)?: (.+)")


def tools(practice: Practice, go: Sequence[str]) -> Iterator[Tool]:
    """`go` is the words that start it for this module."""
    if "go.mod" not in practice.project.paths:
        return
    if calls := practice.calls("gofmt|go fmt|hook:go-fmt", from_above=True):
        start = ("gofmt", *options_in(calls[0].words, "-s"))
        yield Tool("gofmt", _is_own_code, (*start, "-d"), diffs, mend=(*start, "-w"))
    if calls := practice.calls("go vet|hook:go-vet|hook:go-vet-mod", from_above=True):
        command = (*go, "vet", *options_in(calls[0].words, r"-\w+=(true|false)", "-tags"))
        yield Tool("go vet", _is_own_code, command, _read, _packages, needs_types=True)
    calls = practice.calls(_GOLANGCI, from_above=True)
    if calls or practice.has_here_or_above(r"\.golangci\.\w+"):
        valued = "-[cED]|--config|--enable|--disable|--build-tags"
        options = options_in(calls[0].words, valued=valued) if calls else []
        yield Tool(
            "golangci-lint",
            _is_own_code,
            (*go[:-1], "golangci-lint", "run", *options, *_SHOWING_ALL),
            _read,
            _packages,
            needs_types=True,
            blanket=_GOLANGCI_OFF,
            cache_variable="GOLANGCI_LINT_CACHE",
        )


def _is_own_code(path: str) -> bool:
    return bool(_OWN_CODE.fullmatch(path))


def _packages(project: Project, files: Sequence[str]) -> list[str] | None:
    """Not those of another module."""
    own = [
        file
        for file in files
        if not any(f"{folder}/go.mod" in project.paths for folder in folders_above(file) if folder)
    ]
    return sorted({f"./{dirname(file)}" for file in own}) or None
