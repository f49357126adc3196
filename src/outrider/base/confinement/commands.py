"""The files that a configured command names, which it may therefore read."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from outrider.base.command_lines import paths_in_word, words_in
from outrider.base.confinement.places import is_too_wide, leads_out
from outrider.base.confinement.profile import Profile
from outrider.base.confinement.python_paths import editable_installs
from outrider.base.confinement.toolchains import Toolchains

_SHELLS = ("sh", "bash", "dash", "zsh")


def named_by(words: Sequence[str], checkout: Path, *, relative: bool) -> Profile:
    """With `relative`, the command runs in the checkout or its copy, so that a relative word can name a file there."""
    needed, imported = Toolchains(), list[Path]()
    for path in paths_in(words, checkout if relative else None):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            needed.add_program(path)
            imported += _installed_for(path)
        elif not leads_out(path, checkout) and (os.path.isfile(path) or os.path.isdir(path)):
            needed.readable.append(path)
    for word in words:
        if "/" not in word and (program := shutil.which(word)):
            imported += _installed_for(Path(program).absolute())
    readable = (path for path in needed.readable if not is_too_wide(path, (checkout,)))
    return Profile(readable=tuple(readable), hidden=tuple(needed.hidden), imported=tuple(imported))


def paths_in(words: Sequence[str], folder: Path | None) -> Iterator[Path]:
    for number, word in enumerate(words):
        if number > 1 and words[number - 1] == "-c" and os.path.basename(words[number - 2]) in _SHELLS:
            yield from paths_in(words_in(word), folder)
        for text in paths_in_word(word):
            if os.path.isabs(text):
                yield Path(os.path.normpath(text))
            elif folder and os.path.isfile(folder / text):
                yield Path(os.path.normpath(folder / text))


def _installed_for(program: Path) -> Iterator[Path]:
    for environment in {program.parent.parent, program.resolve().parent.parent}:
        if os.path.isfile(environment / "pyvenv.cfg"):
            yield from editable_installs(environment)
