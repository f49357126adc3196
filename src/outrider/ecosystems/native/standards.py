"""clang-format and clang-tidy."""

from collections.abc import Iterator

from outrider.ecosystems.practice import Practice
from outrider.ecosystems.standards import Tool, files_like

_FILES = r"\.(c|cc|cpp|cxx|h|hh|hpp)"


def tools(practice: Practice) -> Iterator[Tool]:
    if use := practice.use("clang-format|hook:clang-format", _FILES, practice.has(r"[._]clang-format"), "", "--?style"):
        start = ("clang-format", *use.options)
        yield Tool(
            "clang-format",
            use.covers,
            (*start, "--dry-run", "-Werror"),
            files_like(r"(.+?):\d+:\d+: error: .*\[-Wclang-format-violations\]"),
            mend=(*start, "-i"),
            blanket=r"(?s:clang-format off(?!.*clang-format on))",
        )
    if use := practice.use("clang-tidy", _FILES, practice.has(r"\.clang-tidy")):
        yield Tool("clang-tidy", use.covers, why_not_run="it needs the build's compile commands")
