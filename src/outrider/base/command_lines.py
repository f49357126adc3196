"""Reading a configured shell command, far enough to see which files it names."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OPERATORS = "();<>|&\n`"
_OUTPUTS = (">", ">>", ">|", "&>", "&>>", ">&")
_HOME = r"^(?:~|\$HOME|\$\{HOME\})(?=/)"
# Quotes and escapes are matched too, and kept, so that a `#` in them starts no comment.
_COMMENT = r"""(?s)('[^']*+'|"(?:[^"\\]|\\.)*+"|\\[^\n])|\\\n|(?<![^\s;&|(])#[^\n]*"""


def words_in(script: str) -> list[str]:
    """With its operators. One that can't be read gives the words before its fault, and the shell will say the rest."""
    lexer = shlex.shlex(re.sub(_COMMENT, r"\1", script), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):
        words.extend(lexer)
    return words


def simple_commands(script: str) -> Iterator[list[str]]:
    """The words between its operators, less the files that output goes to."""
    words, command = words_in(script), list[str]()
    for previous, word in zip(["", *words], [*words, ";"], strict=True):
        is_operator = word and not word.strip(_OPERATORS)
        if not is_operator and previous not in _OUTPUTS:
            command.append(word)
        elif is_operator and command and word not in _OUTPUTS:
            yield command
            command = []


def paths_in_word(word: str) -> set[str]:
    """What may be a path: the word itself, and the values in `--config=FILE` or `NAME=FOLDER:FOLDER`."""
    texts = {word, *word.partition("=")[2].split(os.pathsep)} - {""}
    return {re.sub(_HOME, lambda _: str(Path.home()), text) for text in texts}
