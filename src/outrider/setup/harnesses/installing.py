"""`install`, `update` and `uninstall`. A file that can't be changed safely is left alone, and the rest goes on."""

import difflib
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from outrider.agents.harness import Harness, McpServer
from outrider.agents.providers.table import CLIS
from outrider.base.errors import GuardError, OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.setup.harnesses import json_text, skill_text, toml_text
from outrider.setup.harnesses.disk import Disk
from outrider.setup.harnesses.table import HOSTS

Command = Literal["install", "update", "uninstall"]
Action = Literal["added", "updated", "removed", "unchanged", "kept", "failed"]

SERVER = "outrider"
PROJECT_HINT = " For a repository's own, add --project."
WITHOUT_TEXT = "it lacked --text, which gives an agent shorter replies"

_OWN_VARIABLES = (
    "OUTRIDER_HOME", "OUTRIDER_AGENTS", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
)  # fmt: skip


class Change(Struct, frozen=True):
    harness: str
    item: str  # a skill's name, or "mcp"
    path: str
    action: Action
    detail: str = ""
    diff: str = ""
    backup: str | None = None


_Result = dict[str, Any] | None  # a change's last fields; None if the item is not there


def apply(command: Command, names: Sequence[str], project: Repository | None, dry_run: bool) -> list[Change]:
    if project and project.root == Path.home().resolve():
        raise UsageError("Your home folder is no project: run this in a repository, or leave out --project.")
    disk = Disk(dry_run, is_shared=bool(project))
    changes = [
        change for name in _chosen(command, names) for change in _Installer(command, disk, project).changes(name)
    ]
    if command == "update" and all(change.action == "kept" for change in changes):
        flags = "".join(f" --harness {name}" for name in names)
        if project:
            flags += " --project"
        hint = "" if project else PROJECT_HINT
        raise OutriderError(f"No skills are installed: run `outrider install{flags}`.{hint}")
    return changes


def upgrade_advice() -> str:
    parts = Path(sys.prefix).parts
    if "pipx" in parts:
        how = "pipx install --force ."
    elif "tools" in parts and "uv" in parts:
        how = "uv tool install --force ."
    else:
        how = "pip install --upgrade ."
    return f"This downloads nothing. For a newer Outrider, run `git pull && {how}` in its clone, and then this again."


def _chosen(command: Command, names: Sequence[str]) -> list[str]:
    if unknown := [name for name in names if name not in HOSTS]:
        raise UsageError(f"There is no harness {shorten(unknown[0], 40)!r}: choose from {', '.join(HOSTS)}.")
    if names:
        return list(dict.fromkeys(names))
    found = [name for name, host in HOSTS.items() if command != "install" or host.is_found()]
    if not found:
        raise UsageError(f"None of {', '.join(HOSTS)} was found: name yours with --harness.")
    return found


def _mcp_server(is_shared: bool) -> McpServer:
    homes = [cli.home_variable for cli in CLIS.values() if cli.home_variable]
    return McpServer([*_server_command(is_shared), "--text"], [*_OWN_VARIABLES, *homes])


def _server_command(is_shared: bool) -> list[str]:
    """An editor may start its agent without the shell's PATH, but a project's file must fit every machine."""
    if is_shared:
        return ["outrider", "mcp"]
    script = Path(sys.executable).with_name("outrider")
    return [str(script), "mcp"] if script.is_file() else [sys.executable, "-P", "-m", "outrider", "mcp"]


class _Installer:
    def __init__(self, command: Command, disk: Disk, project: Repository | None) -> None:
        self._command, self._disk, self._project = command, disk, project

    def changes(self, name: str) -> Iterator[Change]:
        harness = HOSTS[name].harness(self._project and self._project.root, _mcp_server(is_shared=bool(self._project)))
        steps: list[tuple[str, Path, Callable[[Path], _Result]]] = [
            (skill, harness.skills / skill / "SKILL.md", partial(self._skill, skill)) for skill in skill_text.SKILLS
        ]
        is_wanted = self._command == "install" or self._disk.has_made(harness.config, harness.table, SERVER)
        steps.append(("mcp", harness.config, partial(self._server, harness)))
        for item, path, step in steps:
            try:
                result = step(self._project.inside(path) if self._project else path)
            except (OSError, ValueError, RecursionError, GuardError) as error:
                cause = shorten(error.strerror or "" if isinstance(error, OSError) else str(error), 300)
                # The broken config of a CLI that never had Outrider is no concern here.
                result = {"action": "failed", "detail": f"left alone: {cause}"} if is_wanted or item != "mcp" else None
            if result:
                is_wanted = True
                yield Change(name, item, str(path), **result)

    def _skill(self, name: str, path: Path) -> _Result:
        disk, new = self._disk, skill_text.rendered(name)
        if not path.exists():
            if self._command != "install":
                return None
            disk.write(path, new)
            return {"action": "added"}
        old = disk.read(path)
        if not skill_text.is_stamped(old) and not disk.has_made(path):
            return {"action": "kept", "detail": "it is not Outrider's: move it away to install this one"}
        if old == new and self._command != "uninstall":
            return {"action": "unchanged"}
        if skill_text.is_edited(old) and self._command == "install":
            return {"action": "kept", "detail": "you edited it: `outrider update` backs it up and replaces it"}
        backup = str(disk.back_up(path)) if skill_text.is_edited(old) else None
        if self._command == "uninstall":
            disk.remove(path)
            return {"action": "removed", "backup": backup}
        disk.write(path, new)
        return {"action": "updated", "backup": backup, "diff": _diff(path, old, new)}

    def _server(self, harness: Harness, path: Path) -> _Result:
        disk, table, form = self._disk, harness.table, toml_text if path.suffix == ".toml" else json_text
        settings = form.load(text := disk.read(path))
        if not isinstance(settings, dict) or not isinstance(servers := settings.get(table, {}), dict):
            raise ValueError(f"`{table}` is no table of servers")
        old = servers.get(SERVER)

        def write(changed: str, entry: object) -> None:
            """Only if that entry is all that differs."""
            wanted = {name: server for name, server in (servers | {SERVER: entry}).items() if server or name != SERVER}
            if {table: {}} | form.load(changed) != settings | {table: wanted}:
                raise ValueError(f"its form is unusual, so change `{table}.{SERVER}` by hand")
            if entry or not disk.has_made(path) or path.is_symlink() or changed.strip() not in ("", "{}"):
                disk.write(path, changed)
            else:
                disk.remove(path)

        if SERVER not in servers:
            if self._command != "install":
                return None
            with_table = text if table in settings else form.put(text, [table], {})
            disk.note(path, table, made=table not in settings)
            disk.note(path, table, SERVER)
            write(form.put(with_table, [table, SERVER], harness.entry), harness.entry)
            return {"action": "added"}
        start, theirs = _command_in(old)
        if not old or not start or (start != _command_in(harness.entry)[0] and not disk.has_made(path, table, SERVER)):
            return {"action": "kept", "detail": f"it has a server `{SERVER}` of your own"}
        if self._command == "uninstall":
            text = form.remove(text, [table, SERVER])
            write(form.remove(text, [table]) if len(servers) == 1 and disk.has_made(path, table) else text, None)
            disk.note(path, table, made=False)
            disk.note(path, table, SERVER, made=False)
            return {"action": "removed"}
        # Other arguments after `mcp`, and the entry's other keys, are the user's to tune.
        if "--text" not in theirs:
            theirs = ["--text", *theirs]
        wanted = {key: harness.entry[key] for key in ("command", "args") if key in harness.entry}
        wanted = {
            key: [*value[: value.index("mcp") + 1], *theirs] if isinstance(value, list) else value
            for key, value in wanted.items()
        }
        if not (stale := {key: value for key, value in wanted.items() if old.get(key) != value}):
            return {"action": "unchanged"}
        for key, value in stale.items():
            text = form.put(text, [table, SERVER, key], value)
        write(text, old | stale)
        # Not the file's own lines, whose neighbours may be secrets.
        before, after = ("".join(f"{key}: {entry.get(key)}\n" for key in stale) for entry in (old, stale))
        detail = WITHOUT_TEXT if start == _command_in(harness.entry)[0] else ""
        return {"action": "updated", "detail": detail, "diff": _diff(path, before, after)}


def _command_in(entry: object) -> tuple[list[object], list[object]]:
    """A server's words up to `mcp`, and those after it. None of either if it has no such word."""
    pieces = [entry.get("command"), entry.get("args")] if isinstance(entry, dict) else []
    words = [word for piece in pieces if piece for word in (piece if isinstance(piece, list) else [piece])]
    if "mcp" not in words:
        return [], []
    end = words.index("mcp") + 1
    return words[:end], words[end:]


def _diff(path: Path, old: str, new: str) -> str:
    return "\n".join(difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), lineterm=""))
