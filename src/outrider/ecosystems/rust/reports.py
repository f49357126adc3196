"""Having `cargo test` name each test, and reading what it prints."""

import re
from collections.abc import Iterator

from outrider.ecosystems.records import Case, Outcome

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed"}
_CUT_OFF = re.compile(r"(?ms)^test (\S+)(?: - should panic)? \.\.\. (?!ok|FAILED|ignored)(.*)")
_CALL = re.compile(r"\b(cargo +(?:\+\S+ +)?test)\b([^;&|]*)")


def runs_cargo_test(command: str) -> bool:
    return bool(_CALL.search(command))


def naming_every_test(command: str) -> str:
    def rewritten(call: re.Match[str]) -> str:
        return f"{call[1]} --no-fail-fast" + re.sub(r" +(-q|--quiet|--no-fail-fast)(?= |$)", "", call[2])

    return _CALL.sub(rewritten, command)


def cargo_cases(lines: list[str]) -> Iterator[Case]:
    text = "\n".join(lines)
    heading = r"^ +(?:Running (?:unittests )?(\S+) \(.*/([^/]+?)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$"
    before, *sections = re.split(heading, text, flags=re.MULTILINE)
    if re.search(r"^error: (could not compile|failed to run custom build command)", before, re.MULTILINE):
        yield Case("build", "broken", before[max(0, before.find("\nerror")) :].strip())
    for source, target, doc_tests, section in zip(*[iter(sections)] * 4, strict=True):
        place = doc_tests or f"{target} {source}"
        said = dict(re.findall(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", section, re.M | re.DOTALL))
        for name, word in re.findall(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", section, re.M):
            steady = re.sub(r" \(line \d+\)", "", name)  # a doc test moves with the lines above it
            yield Case(f"{place}::{steady}", _OUTCOMES.get(word, "skipped"), said.get(name, "").strip())
        if "\ntest result: " not in section and "\nrunning " in section:
            if cut_off := _CUT_OFF.search(section):
                yield Case(f"{place}::{cut_off[1]}", "failed", cut_off[2].strip())
            else:
                yield Case(place, "broken", section.strip())
