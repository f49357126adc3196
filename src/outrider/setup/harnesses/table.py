"""The programs that `install` serves: the agent CLIs that take skills, and editors."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from outrider.agents.harness import Harness, McpServer, TakesSkills
from outrider.agents.providers.table import CLIS
from outrider.setup.harnesses import editors


class Host(NamedTuple):
    harness: Callable[[Path | None, McpServer], Harness]
    program: str
    settings_folder: Callable[[], Path] | None = None  # an editor is often not on PATH

    def is_found(self) -> bool:
        return bool(shutil.which(self.program) or (self.settings_folder and self.settings_folder().is_dir()))


HOSTS = {
    **{name: Host(cli.harness, cli.program) for name, cli in CLIS.items() if issubclass(cli, TakesSkills)},
    "cursor": Host(editors.cursor, "cursor", editors.cursor_folder),
    "vscode": Host(editors.vscode, "code", editors.vscode_folder),
}
