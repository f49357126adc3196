"""Prompts are Jinja files in the package. A repository's own, in `.outrider/templates/`, come first if trusted."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from outrider.agents.overrides import JINJA, BrokenTemplate, render_override
from outrider.base.config.prompt_files import TEMPLATE_ENDINGS, read_if_trusted
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.text import decode

BUILT_IN = Path(__file__).parent.with_name("templates")


class Prompts:
    def __init__(self, repository: Repository, fall_back: bool, warn: Callable[[str], None]) -> None:
        self._repository, self._fall_back, self._warn = repository, fall_back, warn
        self._broken: set[Path] = set()

    def render(self, name: str, **values: Any) -> str:
        """The template NAME.md, which an override may also call NAME.md.j2 or NAME.j2."""
        places = (self._repository.own("templates", name + ending) for ending in TEMPLATE_ENDINGS)
        for override in filter(os.path.isfile, places):
            if override in self._broken:
                break
            source = read_if_trusted(self._repository, override)
            if source is None:  # the config's warnings name it
                continue
            try:
                return render_override(decode(source), values)
            except BrokenTemplate as error:
                problem = f"The template {override} is broken ({error})"
                if not self._fall_back:
                    raise UsageError(f"{problem}: correct or remove it.") from None
                self._broken.add(override)
                self._warn(f"{problem}, so the built-in one is used.")
                break
        return _built_in(name).render(values)


@cache
def _built_in(name: str) -> jinja2.Template:
    return JINJA.from_string(decode((BUILT_IN / f"{name}.md").read_bytes()))
