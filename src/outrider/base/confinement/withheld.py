"""After a failure: which withheld file or variable is its likely cause. It is advice, and decides nothing."""

import errno
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from outrider.base.confinement.layout import Layout, Right
from outrider.base.confinement.places import is_too_wide
from outrider.base.confinement.profile import Profile
from outrider.base.text import decode
from outrider.base.wording import series

_PATH = re.compile(
    r"""(?<![\w.:/~-])(?:~|\$HOME|\$\{HOME\})?/[^\s'"`:,;()<>\[\]\0]{2,300}|['"](/[^'"\n\0]{2,300})['"]"""
)
_NAME = re.compile(r"[\w.][\w./-]{1,200}")
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})")
_SHELLS_OWN = ("_", "OLDPWD", "PWD", "SHLVL", "TMPDIR")
_REFUSED_WRITE = (os.strerror(errno.EROFS), os.strerror(errno.EPERM), "EROFS")
_MOST_WORDS, _MOST_NAMED, _LARGEST_SCRIPT = 2000, 2, 100_000


def likely_withheld(
    output: str, command: Sequence[str], given: Mapping[str, str], profile: Profile | None, table: str
) -> str:
    """A sentence that names the setting under `table` that lets it in; "" if nothing points to one.

    Without a profile the program was not confined, and only variables were withheld. Where its output names nothing,
    the command and the scripts that it names may.
    """
    layout = Layout(profile) if profile else None
    for text in (output, "\n".join([*command, *_scripts_in(command)])):
        missing = {"pass_env": list(islice(_variables(text, given), _MOST_NAMED))}
        if layout:
            missing["readable"] = list(islice(_hidden_files(text, command, layout), _MOST_NAMED))
            missing["writable"] = list(islice(_unwritable_folders(text, layout), _MOST_NAMED))
        if names := [name for found in missing.values() for name in found]:
            lines = [f"`{key} = {json.dumps(found, ensure_ascii=False)}`" for key, found in missing.items() if found]
            return f"Outrider withheld {series(names, 6)}: if that is why, add {series(lines)} under [{table}]."
    return ""


def _variables(text: str, given: Mapping[str, str]) -> Iterator[str]:
    """Also one whose address came without its login, if the text names that address."""
    words = set(re.findall(r"\w+", text))
    for name, value in os.environ.items():
        if name not in given:
            if name in words and name not in _SHELLS_OWN and name.isupper():
                yield name
        elif "@" in value and "@" not in given[name]:
            hosts = re.findall(r"://([^/\s]+)", given[name])
            if any(host in text for host in hosts):
                yield name


def _hidden_files(text: str, command: Sequence[str], layout: Layout) -> Iterator[str]:
    candidates = [*_paths_in(text), *_ignored_files(text, layout), *_modules_beside(command, text)]
    for path in dict.fromkeys(candidates):
        is_there = os.path.isfile(path) or (os.path.isdir(path) and not is_too_wide(path))
        is_virtual = path.is_relative_to("/proc") or path.is_relative_to("/dev")
        if is_there and not is_virtual and layout.right_to(path) is Right.NONE and not _holds_a_grant(path, layout):
            yield _shown(path)


def _holds_a_grant(folder: Path, layout: Layout) -> bool:
    return any(path.is_relative_to(folder) for path, entry in layout.entries.items() if entry.right is not Right.NONE)


def _unwritable_folders(text: str, layout: Layout) -> Iterator[str]:
    refusals = "\n".join(line for line in text.split("\n") if any(words in line for words in _REFUSED_WRITE))
    for folder in dict.fromkeys(path if os.path.isdir(path) else path.parent for path in _paths_in(refusals)):
        if os.path.isdir(folder) and not is_too_wide(folder) and layout.right_to(folder) is not Right.WRITE:
            yield _shown(folder)


def _paths_in(text: str) -> Iterator[Path]:
    for found in islice(_PATH.finditer(text), _MOST_WORDS):
        yield Path(_HOME.sub(lambda _: str(Path.home()), found[1] or found[0].rstrip(".")))


def _ignored_files(text: str, layout: Layout) -> Iterator[Path]:
    """Those that the program's copy of a checkout lacks, and that a relative path or a module's name may mean."""
    names = list(islice(dict.fromkeys(name.rstrip(".") for name in _NAME.findall(text)), _MOST_WORDS))
    copies = {root: entry.source for root, entry in layout.entries.items() if entry.source and entry.source.is_dir()}
    for root, copy in {**copies, **layout.mirrors}.items():
        for name in names:
            module = name.replace(".", "/").lstrip("/") + ".py"
            for path in (name, module, f"src/{module}"):
                if os.path.isfile(root / path) and not os.path.lexists(copy / path):
                    yield root / path


def _modules_beside(command: Sequence[str], text: str) -> Iterator[Path]:
    names = re.findall(r"""['"](?:\./)?([\w-]{1,80})['".]""", text)[:_MOST_WORDS]
    for script in filter(os.path.isabs, command):
        yield from (
            Path(script).with_name(name + ending) for name in names for ending in (".py", ".js") if Path(script).name
        )


def _scripts_in(command: Sequence[str]) -> Iterator[str]:
    for word in filter(os.path.isabs, command):
        is_small = os.path.isfile(word) and os.path.getsize(word) < _LARGEST_SCRIPT
        if is_small and os.access(word, os.R_OK) and b"\0" not in (data := Path(word).read_bytes()):
            yield decode(data)


def _shown(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
