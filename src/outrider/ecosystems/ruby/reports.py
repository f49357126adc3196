"""Having RSpec, Minitest and test-unit name each test, and run only some, also behind Rake and Bundler."""

import os
import shutil
from pathlib import Path
from posixpath import basename

from outrider.base.command_lines import words_in
from outrider.ecosystems.case_lines import NEVER_STARTED, cases_in
from outrider.ecosystems.protocol import Reporting, TestCall
from outrider.ecosystems.records import Case
from outrider.ecosystems.ruby.commands import TOOLS

_HOOK = Path(__file__).with_name("hook")


def ask_for_report(call: TestCall) -> Reporting:
    names_a_tool = any(basename(word) in TOOLS for word in words_in(call.command))
    if not names_a_tool and "Gemfile" not in call.project.paths:
        return Reporting(call.command)
    hook = call.scratch / "ruby"
    shutil.copytree(_HOOK, hook, copy_function=shutil.copyfile)
    (hook / "only").write_bytes(b"\0".join(os.fsencode(call.folder / file) for file in call.only.files))
    (hook / "never_started").write_text(NEVER_STARTED, "utf-8")
    given = call.environment
    variables = {
        "RUBYLIB": os.pathsep.join(filter(None, [str(hook), given.get("RUBYLIB")])),
        "RUBYOPT": f"-routrider_hook {given.get('RUBYOPT', '')}".strip(),
        "SPEC_OPTS": f"{given.get('SPEC_OPTS', '')} --require outrider_rspec --no-fail-fast".strip(),
    }

    def cases(printed_lines: list[str]) -> list[Case]:
        return [case for path in sorted(hook.glob("*.jsonl")) for case in cases_in(path)]

    return Reporting(call.command, variables, cases, is_partial=bool(call.only.files))
