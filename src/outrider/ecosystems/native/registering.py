"""What in a CMake script concerns tests: that may not change, but new tests may be added."""

import re
from difflib import SequenceMatcher
from typing import Any

from outrider.ecosystems.native.scripts import Command, commands_in

# As a word of a name or a path: `unit_tests`, `CalcTest.cpp`, `BUILD_TESTING`, `gtest`, but not `latest`.
_NAMES_TESTS = re.compile(r"(?i:(?<![a-z])(?:c|g|doc|unit)?test(?:s|ing)?(?![a-z]))|(?<=[a-z])Tests?(?![a-z])")
_DISCOVERING = re.compile(r"\w+_(?:discover|add)_tests")
_SOURCE = re.compile(r".*\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx|m|mm|cu)")
_ASSERTIONS = re.compile(r"NDEBUG|^CMAKE_BUILD_TYPE$")  # they can turn `assert` off
_LISTING_SOURCES = ("add_executable", "target_sources")
_OF_A_TARGET = re.compile(r"add_executable|add_dependencies|target_\w+")
_SCOPES = ("PRIVATE", "PUBLIC", "INTERFACE")


class _Script:
    def __init__(self, text: str) -> None:
        self.commands = commands_in(text)
        self.adding = [command for command in self.commands if _adds_tests(command)]
        self.blocks = {heading for command in self.adding for heading in command.inside}
        run = {word for command in self.adding for word in re.findall(r"[\w${}.+-]+", " ".join(command.arguments))}
        self.programs = {command.first for command in self.commands if command.name == "add_executable"} & run
        self.tests = {_name_of_test(command) for command in self.adding}
        loops = [heading for heading in self.blocks if heading.startswith("foreach(")]
        # The variables with a test for command item, and those with the sources of a test program.
        self.lists_of_tests = {word for loop in loops for word in re.findall(r"[\w.-]+", loop)[2:]}
        sources = (
            command for command in self.commands if command.name in _LISTING_SOURCES and command.first in self.programs
        )
        self.lists_of_sources = {
            name for command in sources for name in re.findall(r"\$\{([\w.-]+)\}", command.written)
        }

    def is_a_helper(self, name: str) -> bool:
        """A function of the project's that adds a test. It may be defined in another file."""
        defined = any(re.match(rf"(?i)(function|macro)\({re.escape(name)}[ )]", heading) for heading in self.blocks)
        is_cmakes_own = name in ("enable_testing", "add_test", "set_tests_properties", "get_test_property")
        return defined or bool(_NAMES_TESTS.search(name) and not is_cmakes_own and not _DISCOVERING.fullmatch(name))


def guarded_parts(text: str) -> dict[str, Any]:
    script = _Script(text)
    found: dict[str, list[object]] = {}
    for command in script.commands:
        if _concerns_tests(command, script):
            # A test program may be built from the product's sources and libraries too, and a fix may add to those.
            links = command.name == "target_link_libraries"
            kept = [word for word in command.arguments if _NAMES_TESTS.search(word) or not (links or _is_source(word))]
            found.setdefault(command.name, []).append((command.inside, kept))
    return found


def without_new_tests(path: str, old: str, new: str) -> str:
    before, after = _Script(old), _Script(new)
    olds, news = ([command.written for command in script.commands] for script in (before, after))
    replaced: dict[Command, str] = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(None, olds, news, autojunk=False).get_opcodes():
        lost = before.commands[start:end]
        for command in after.commands[new_start:new_end] if kind != "equal" else ():
            if was := next((other for other in lost if _only_gains_tests(path, other, command, before)), None):
                lost.remove(was)
                replaced[command] = old[was.start : was.end]
            elif _is_of_a_new_test(path, command, before, after):
                replaced[command] = ""
    for command, text in reversed(replaced.items()):
        new = new[: command.start] + text + new[command.end :]
    is_all = replaced and [other.written for other in commands_in(new)] == olds
    return old if is_all else new  # comments may have come with them


def _adds_tests(command: Command) -> bool:
    return command.name == "add_test" or bool(_DISCOVERING.fullmatch(command.name))


def _name_of_test(command: Command) -> str:
    return "".join(command.arguments[1:2]) if command.first == "NAME" else command.first


def _is_source(word: str) -> bool:
    return bool(_SOURCE.fullmatch(word))


def _concerns_tests(command: Command, script: _Script) -> bool:
    if command.name in ("message", "else") or command.name.startswith("end"):
        return False
    return (
        command.name in ("return", "cmake_language")
        or script.is_a_helper(command.name)
        or command.first in (*script.programs, *script.lists_of_tests)
        or any(_NAMES_TESTS.search(word) or _ASSERTIONS.search(word) for word in (command.name, *command.arguments))
    )


def _is_of_a_new_test(path: str, command: Command, before: _Script, after: _Script) -> bool:
    old_targets = {other.first for other in before.commands if other.name in ("add_executable", "add_library")}
    programs, tests = after.programs - old_targets, after.tests - before.tests
    name, arguments = command.name, command.arguments
    subjects = set(arguments[: arguments.index("PROPERTIES")] if "PROPERTIES" in arguments else arguments[:1])
    if _adds_tests(command):
        return _name_of_test(command) in tests
    if name == "set_tests_properties":
        return subjects <= tests
    if (_OF_A_TARGET.fullmatch(name) or name == "set_target_properties") and subjects <= programs:
        return "OUTPUT_NAME" not in arguments  # it could take the place of an old one
    if name == "add_dependencies":
        return set(arguments[1:]) <= programs
    if name == "target_sources":
        added = [word for word in arguments[1:] if word not in _SCOPES]
        return command.first in before.programs and _are_test_sources(path, added)
    if name == "list" and command.first == "APPEND" and len(arguments) > 2:
        return _may_join(path, arguments[1], list(arguments[2:]), before)
    calls = [other for other in before.commands if other.name == name]
    is_known = bool(calls) or any(other.first.lower() == name for other in before.commands)
    return is_known and before.is_a_helper(name) and all(other.first != command.first for other in calls)


def _only_gains_tests(path: str, old: Command, new: Command, script: _Script) -> bool:
    added = [word for word in new.arguments if word not in old.arguments]
    is_kept = tuple(word for word in new.arguments if word not in added) == old.arguments
    if not added or not is_kept or (old.name, old.first) != (new.name, new.first):
        return False
    if old.name == "foreach":
        return old.written in script.blocks
    if old.name == "set" or (old.name, old.first) == ("list", "APPEND"):
        return _may_join(path, "".join(old.arguments[old.name == "list" :][:1]), added, script)
    is_a_test_program = old.first in script.programs or _NAMES_TESTS.search(old.first)
    lists_sources = (old.name in _LISTING_SOURCES and is_a_test_program) or script.is_a_helper(old.name)
    return bool(lists_sources) and _are_test_sources(path, added)


def _may_join(path: str, variable: str, added: list[str], script: _Script) -> bool:
    if variable in script.lists_of_tests:
        return all(re.fullmatch(r"[\w./-]+", word) and not word.isupper() for word in added)
    is_of_tests = variable in script.lists_of_sources or _NAMES_TESTS.search(variable)
    return bool(is_of_tests) and _are_test_sources(path, added)


def _are_test_sources(path: str, words: list[str]) -> bool:
    """By their own names, or by the script's folder if they lie in that."""
    places = (word if word.startswith(("..", "$", "/")) else f"{path.rpartition('/')[0]}/{word}" for word in words)
    return bool(words) and all(_is_source(place) and _NAMES_TESTS.search(place) for place in places)
