"""The agent CLIs. To add one, write its `Provider` in a file beside this one, and give it a row."""

from outrider.agents.provider import Provider
from outrider.agents.providers import claude, codex, gemini, opencode

CLIS: dict[str, type[Provider]] = {
    "claude": claude.Claude,
    "codex": codex.Codex,
    "gemini": gemini.Gemini,
    "opencode": opencode.OpenCode,
}


def repository_files_pattern() -> str:
    """For the files that instruct or configure any CLI. Match it after a path's start or a `/`, ignoring case."""
    return "|".join(cli.repository_files for cli in CLIS.values() if cli.repository_files)


def usual_explorers(names: list[str]) -> list[str]:
    """The preferred synthesizer is spared for that, unless there is no other."""
    return [name for name in names if name not in preferred_synthesizers()] or names


def preferred_synthesizers() -> list[str]:
    return [name for name, cli in CLIS.items() if cli.is_preferred_synthesizer]
