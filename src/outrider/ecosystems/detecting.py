"""Which commands set a project up and run its tests, told from its files."""

import re
from pathlib import Path

from outrider.base.config.settings import LoopSettings
from outrider.base.text import decode
from outrider.ecosystems.protocol import Detected, Project, Read
from outrider.ecosystems.records import Commands
from outrider.ecosystems.table import ECOSYSTEMS


def reader_of(folder: Path) -> Read:
    def read(path: str) -> str:
        file = folder / path
        return decode(file.read_bytes()) if file.is_file() else ""

    return read


def detected_in(project: Project) -> list[Detected]:
    found = filter(None, (ecosystem.detect(project) for ecosystem in ECOSYSTEMS))
    return sorted(found, key=lambda detected: detected.is_last_resort)


def commands_for(settings: LoopSettings, project: Project) -> Commands:
    """What is configured, and else what is detected. The test command is "" if there is neither."""
    found = detected_in(project)
    test = settings.test.strip() or next(filter(None, (detected.commands.test for detected in found)), "")
    if settings.setup is not None:
        return Commands(settings.setup.strip(), test)
    words = set(re.findall(r"\w+", test))
    needed = [detected.commands.setup for detected in found if words.intersection(detected.tools)]
    return Commands(" && ".join(needed), test)
