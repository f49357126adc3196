"""The manual against the code, and completion in real shells."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import reference

from support import OUTRIDER

CHECKOUT = Path(__file__).parents[1]
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md"), *CHECKOUT.glob("benchmarks/*.md")]
SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}
ENV = shutil.which("env")
COMPLETING = {
    "bash": """eval "$(outrider completion bash)"; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _outrider_completion outrider; printf '%s\\n' "${{COMPREPLY[@]}}" """,
    "zsh": """autoload compinit; compinit -uD; eval "$(outrider completion zsh)"; words=({line}); CURRENT=$#words
        _describe() {{ print -l ${{(P)3}}; }}; compadd() {{ print -l ${{(P)@[-1]}}; }}; $_comps[outrider]""",
    "fish": "outrider completion fish | source; complete -C '{line}'",
}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run `uv run .ci/reference.py`"


def test_every_link_leads_to_a_file_and_a_heading():
    broken, reached = [], set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
            reached.add(target := (page.parent / path).resolve() if path else page)
            headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor and target.exists() else []
            anchors = {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
            if not target.exists() or anchor not in {"", *anchors}:
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert set(PAGES) - reached == {CHECKOUT / "README.md"}


def test_the_index_lists_every_page():
    listed = set(re.findall(r"\]\(([\w-]+\.md)\)", (CHECKOUT / "docs/README.md").read_text()))
    assert listed == {page.name for page in CHECKOUT.glob("docs/*.md")} - {"README.md"}


def test_the_architecture_page_names_every_package_and_only_what_exists():
    source, text = CHECKOUT / "src/outrider", (CHECKOUT / "docs/architecture.md").read_text()
    named = set(re.findall(r"`(\w[\w/]*(?:/|\.py))`", text)) - {"tests/", "src/outrider/"}
    assert [each for each in named if not (source / each).exists()] == []
    assert {f"{each.parent.name}/" for each in source.glob("*/__init__.py")} <= named


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(shell, sealed):
    if not SHELLS[shell]:
        pytest.skip(f"needs {shell}")
    (sealed / "bin/env").symlink_to(ENV)
    (sealed / "bin/outrider").write_text(f'#!/bin/sh\nexec {shlex.join(OUTRIDER)} "$@"\n')
    (sealed / "bin/outrider").chmod(0o755)

    def offered(line):
        command = [SHELLS[shell], "-c", COMPLETING[shell].format(line=line)]
        printed = subprocess.run(command, capture_output=True, text=True, cwd=sealed / "tmp").stdout
        return {re.split(r"[:\t]", each)[0] for each in printed.splitlines()}

    assert offered("outrider dis") == {"discover", "dismiss", "discard"}
    assert offered("outrider install --harness c") == {"claude", "codex", "cursor"}
