"""A repository with several projects: which of them a selection of tests is for, and their runs as one."""

from collections.abc import Iterable

from msgspec.structs import replace

from outrider.ecosystems.files import paths_ending_in
from outrider.ecosystems.records import Case, Commands, Part, Selection, SuiteRun
from outrider.ecosystems.table import ecosystem_of


def owner_of(path: str, parts: Iterable[Part]) -> Part | None:
    """The nearest project whose code is in files of this kind."""
    owners = [part for part in parts if part.is_about(path) and _has_code_in(part, path)]
    return max(owners, key=lambda part: len(part.folder), default=None)


def selections(commands: Commands, only: Selection) -> dict[Part, Selection]:
    """The projects to run, each with its files from its own folder."""
    parts = [part for part in commands.projects if part.test]
    files: dict[Part, list[str]] = {}
    for path in only.files:
        if not (nearest := owner_of(path, parts)):
            return dict.fromkeys(parts, Selection())
        files.setdefault(nearest, []).append(path.removeprefix(f"{nearest.folder}/"))
    chosen = {part: Selection(tuple(own), only.names) for part, own in files.items()}
    return chosen or dict.fromkeys(parts, Selection())


def joined(commands: Commands, runs: dict[Part, SuiteRun]) -> SuiteRun:
    projects = sum(bool(part.test) for part in commands.projects)
    if projects == 1:
        return next(iter(runs.values()))
    cases: dict[str, Case] = {}
    for part, run in runs.items():
        cases |= run.cases or {}
        # Else one project's failing tests would hide that another's command now fails.
        if not run.is_partial and run.status and not run.having("failed", "broken"):
            cases[part.title] = Case(part.title, "broken", run.output)
    worst = max(runs.values(), key=lambda run: (bool(run.fault), bool(run.status)))
    return replace(
        worst,
        cases=cases if any(run.cases is not None for run in runs.values()) else None,
        is_partial=len(runs) < projects or any(run.is_partial for run in runs.values()),
        seconds=sum(run.seconds for run in runs.values()),
    )


def _has_code_in(part: Part, path: str) -> bool:
    ecosystem = ecosystem_of(part)
    return not ecosystem or bool(ecosystem.code_files and paths_ending_in([ecosystem.code_files]).search(path))
