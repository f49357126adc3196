"""A Ruby project's commands, told from its files."""

import re
import shlex

from outrider.ecosystems.protocol import Detected, Project
from outrider.ecosystems.records import Part

TOOLS = ("bundle", "bundler", "rake", "rspec", "ruby", "rails")

_TEST_TASK = re.compile(r"""\bTestTask\.(?:new|create)\b(?:[( ]+[:"'](\w+))?|\btask[( ]+[:"']?(test)\b""")
_UNIT_TESTS = r"{test,spec}/**/{test_*,*_test,*_spec}.rb"
_UNIT_TEST = re.compile(r"(test|spec)/(.*/)?(test_(?!helper)[^/]*|[^/]*_(test|spec))\.rb")


def detect(project: Project) -> Detected | None:
    if not (tests := _test_commands(project)) and "Gemfile" not in project.paths:
        return None
    build = "rake compile" if "ExtensionTask" in project.read("Rakefile") else ""
    plain = [Part(build, _joined(way, ""), build) for way in tests]
    if "Gemfile" not in project.paths:
        has_mark = any(
            path in ("Rakefile", ".rspec") or re.fullmatch(r"[^/]+\.gemspec", path) for path in project.paths
        )
        return Detected(plain[0], is_last_resort=not has_mark, is_guess=not has_mark, otherwise=tuple(plain[1:]))
    build = build and f"bundle exec {build}"
    # The gems that are installed come first, as they are what the user's tests pass with.
    setup = " && ".join(filter(None, ["(bundle install --local || bundle install)", build]))
    relock = "bundle lock" if "Gemfile.lock" in project.paths else ""
    first, *others = (Part(setup, _joined(way, "bundle exec "), build, relock) for way in tests or [[]])
    return Detected(first, TOOLS, otherwise=(*others, *plain))


def _test_commands(project: Project) -> list[list[str]]:
    """Ways to run them, the likeliest first. Each has a command for each runner."""
    files = [path for path in project.paths if _UNIT_TEST.fullmatch(path)]
    has_specs = any(path.startswith("spec/") and path.endswith("_spec.rb") for path in files)
    is_minitests = "minitest/autorun" in project.read("spec/spec_helper.rb")
    rspec = ["rspec"] if (has_specs and not is_minitests) or ".rspec" in project.paths else []
    if rspec and not any(path.startswith("test/") for path in files):
        return [rspec, *([command] for command in _of_unit_tests(project, files))]
    return [[*rspec, command] for command in _of_unit_tests(project, files)]


def _of_unit_tests(project: Project, files: list[str]) -> list[str]:
    if not files:
        return []
    if "bin/rails" in project.paths and "config/application.rb" in project.paths:
        return ["ruby bin/rails test"]
    tasks = [found[1] or found[2] or "test" for found in _TEST_TASK.finditer(project.read("Rakefile"))]
    pattern = _UNIT_TESTS.replace("{test,spec}", "test") if ".rspec" in project.paths else _UNIT_TESTS
    load_all = shlex.quote(f'Dir["{pattern}"].sort.each {{ |file| require File.expand_path(file) }}')
    by_rake = [f"rake {'test' if 'test' in tasks else tasks[0]}"] if tasks else []
    return [*by_rake, f"ruby -Ilib -Itest -Ispec -e {load_all}"]


def _joined(commands: list[str], prefix: str) -> str:
    """One runner's failure must not hide the other's tests."""
    if len(commands) < 2:
        return "".join(prefix + command for command in commands)
    return f"(s=0; {''.join(f'{prefix}{command} || s=1; ' for command in commands)}exit $s)"
