"""rustfmt and Clippy."""

import re
from collections.abc import Iterator, Sequence

from outrider.ecosystems.practice import Practice, options_in
from outrider.ecosystems.sections import table_of, value_at
from outrider.ecosystems.standards import Tool, files_like, lines_like, no_files

_FORMATTING = "cargo fmt|rustfmt|hook:fmt|hook:cargo-fmt|action:actions-rs/cargo fmt"
_LINTING = "cargo clippy|hook:clippy|hook:cargo-clippy|action:actions-rs/cargo clippy|action:actions-rs/clippy-check"
_CHOICES = r"--(all-targets|all-features|no-default-features|tests|examples|benches|bins|lib)"


def tools(practice: Practice) -> Iterator[Tool]:
    project = practice.project
    if "Cargo.toml" not in project.paths:
        return
    manifests = [table_of(read("Cargo.toml")) for read in (project.read, *project.above)]
    calls = practice.calls(_FORMATTING, from_above=True)
    if calls or practice.has_here_or_above(r"\.?rustfmt\.toml"):
        words = calls[0].words if calls else ()
        options = options_in(words, valued="--config|--config-path")
        editions = (
            value_at(table, f"{key}.edition") for table in manifests for key in ("package", "workspace.package")
        )
        edition = next((edition for edition in editions if isinstance(edition, str)), "2015")
        yield Tool(
            "rustfmt",
            _is_rust,
            ("cargo", *_toolchain(words), "fmt", "--", *options, "--check", "-l"),
            files_like(r"(?!Warning: |error|\s)(.+\.rs)"),
            no_files,
            mend=("rustfmt", *_toolchain(words), *options, f"--edition={edition}"),  # Cargo would rewrite all files
            is_whole=True,
            blanket=r"#!\[.*rustfmt(?:::|_)skip|#\[rustfmt::skip\]\s*(?:pub\S* )?mod\b",
        )
    calls = practice.calls(_LINTING, from_above=True)
    has_lints = any(value_at(table, key) for table in manifests for key in ("lints.clippy", "workspace.lints.clippy"))
    if calls or has_lints or practice.has_here_or_above(r"\.?clippy\.toml"):
        words = calls[0].words if calls else ()
        choices = options_in(words, _CHOICES, "--features")
        levels = options_in(words, r"-[ADW][\w:-]+", "-[ADW]|--allow|--deny|--warn")
        # As an error, an old complaint would keep it from reaching the other targets.
        reporting = ("--offline", "--message-format=short", "--", *levels, "--cap-lints=warn")
        yield Tool(
            "clippy",
            _is_rust,
            ("cargo", *_toolchain(words), "clippy", *choices, *reporting),
            lines_like(r"(.+?\.rs):(\d+):\d+: (?:warning|error)(?:\[\w+\])?: (.+)"),
            no_files,
            statuses=(0,),
            is_whole=True,
            needs_types=True,
            blanket=r"#!\[.*\b(?:allow|expect)\(|#\[(?:allow|expect)\(.*\]\s*(?:pub\S* )?mod\b",
        )


def _is_rust(path: str) -> bool:
    return path.endswith(".rs")


def _toolchain(words: Sequence[str]) -> list[str]:
    """A nightly one has options that the stable one passes over."""
    return [word for word in words[:1] if re.fullmatch(r"\+nightly[\d-]*", word)]
