"""Prompts are Jinja files in the package. A repository's own, in `.outrider/templates/`, come first."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.base.text import decode, fence_for, shorten

BUILT_IN = Path(__file__).parent.with_name("templates")


def quoted(text: str) -> str:
    """Text from users, repositories and models, in a fence that it can't close."""
    fence = fence_for(str(text))
    return f"{fence}\n{text}\n{fence}"


# An override comes with the repository, so it gets no more of Python than the values that it is given.
_JINJA = ImmutableSandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
)
_JINJA.filters["quoted"] = quoted


class Prompts:
    def __init__(self, repository: Repository, fall_back: bool, warn: Callable[[str], None]) -> None:
        self._repository, self._fall_back, self._warn = repository, fall_back, warn
        self._compiled: dict[Path, jinja2.Template] = {}
        self._broken: set[str] = set()

    def render(self, name: str, **values: Any) -> str:
        """The template NAME.md, which an override may also call NAME.md.j2 or NAME.j2."""
        overrides = (self._repository.own("templates", name + ending) for ending in (".md", ".md.j2", ".j2"))
        if name not in self._broken and (override := next(filter(Path.exists, overrides), None)):
            try:
                if not (prompt := self._template(override).render(values)).strip():
                    raise ValueError("it gives no text")
                return prompt
            except Exception as error:  # a template can fail as any Python expression can
                line = f"line {error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
                problem = f"The template {override} is broken ({line}{shorten(str(error), 200)})"
                if not self._fall_back:
                    raise UsageError(f"{problem}: correct or remove it.") from None
                self._broken.add(name)
                self._warn(f"{problem}, so the built-in one is used.")
        return self._template(BUILT_IN / f"{name}.md").render(values)

    def _template(self, path: Path) -> jinja2.Template:
        if path not in self._compiled:
            self._compiled[path] = _JINJA.from_string(decode(path.read_bytes()))
        return self._compiled[path]
