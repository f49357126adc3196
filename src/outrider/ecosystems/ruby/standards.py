"""RuboCop."""

from collections.abc import Iterator

from outrider.ecosystems.practice import Practice
from outrider.ecosystems.standards import Tool, lines_like


def tools(practice: Practice) -> Iterator[Tool]:
    project, files, valued = practice.project, r"\.(rb|rake|gemspec)", "-c|--config|--only|--except"
    if use := practice.use("rubocop|hook:rubocop", files, practice.has(r"\.rubocop\.yml"), valued=valued):
        start = ("bundle", "exec") if "rubocop" in project.read("Gemfile") + project.read("Gemfile.lock") else ()
        yield Tool(
            "rubocop",
            use.covers,
            (*start, "rubocop", *use.options, "--force-exclusion", "--format=emacs", "--cache=false"),
            lines_like(r"(.+?):(\d+):\d+: \w: (.+)"),
            blanket=r"^[ \t]*# *rubocop *: *(?:disable|todo)\b",
            blinded_by=r"\.rubocop",  # its options, which may tell it to mend
        )
