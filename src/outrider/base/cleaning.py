"""Keeping the user's paths and secrets out of proposals."""

import re
from pathlib import Path
from typing import Any

from outrider.base.secrets import masked
from outrider.base.text import well_formed


class Cleaner:
    def __init__(self, root: Path) -> None:
        def whole(*folders: str) -> str:
            return rf"(?<![\w.~-])(?<![\w.~-]/)(?:{'|'.join(folders)})"

        own = [re.escape(str(path)) for path in (Path.home(), Path.home().resolve()) if path != Path("/")]
        self._inside = re.compile(whole(re.escape(str(root))) + r"(?:/|(?![\w.-])())")
        self._home = re.compile(whole(*own, r"(?:/home/|/Users/|[A-Z]:\\Users\\)[\w.-]+(?=[/\\])") + r"(?![\w-]|\.\w)")

    def text(self, text: str) -> str:
        text = masked(well_formed(text))
        return self._home.sub("~", self._inside.sub(lambda match: "" if match[1] is None else ".", text))

    def value(self, value: Any) -> Any:
        """Every string in a JSON value."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value
