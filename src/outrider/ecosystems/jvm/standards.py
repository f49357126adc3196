"""The checkers that are plug-ins of Maven or Gradle. They are named, and not run."""

import re
from collections.abc import Iterator

from outrider.ecosystems.standards import Tool

_PLUG_IN = re.compile(r"\b(checkstyle|spotless|spotbugs|pmd|ktlint|detekt)\b")
_WHY_NOT = "it is a plug-in of the build, which set-up does not fetch"


def tools(build_script: str) -> Iterator[Tool]:
    without_comments = re.sub(r"(?s:<!--.*?-->)|(?<!:)//.*", "", build_script)
    for name in dict.fromkeys(_PLUG_IN.findall(without_comments)):
        yield Tool(name, lambda path: path.endswith((".java", ".kt", ".scala", ".groovy")), why_not_run=_WHY_NOT)
