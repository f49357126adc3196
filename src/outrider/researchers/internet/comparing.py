"""Comparing the project with its competitors' pages.

Only a model with no tools sees a page. A proposal holds the page's address and none of its words, and is foreign all
the same, since the model may have obeyed the page.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec import Struct

from outrider.agents.panel import Panel, Question
from outrider.base.cleaning import Cleaner
from outrider.base.repository import Repository
from outrider.base.text import first_bytes, shorten
from outrider.discover.inquiry import Inquiry, Skipped
from outrider.discover.records import Complexity
from outrider.index.disk_files import Files
from outrider.index.gaps import WHOLE_REPOSITORY
from outrider.researchers.internet import quota
from outrider.researchers.internet.competitors import Page, pages_for, readme_of
from outrider.researchers.internet.fetching import NotFetched, fetch, objection
from outrider.researchers.internet.hosts import Allowlist
from outrider.researchers.internet.instructions import instructions_in
from outrider.researchers.internet.pages import Instructing, text_of
from outrider.researchers.internet.text import plain
from outrider.tracker.safety import is_blocked

INSTRUCTING = "code_health:explore_internet_injection"

_OF_A_PAGE, _OF_THE_README = 12_000, 3000  # bytes
_SHORTEST_QUOTE, _LONGEST_ECHO = 3, 10  # words
_NOT_PROSE = re.compile(r"://|\bwww\.|\$\(|&&|\|")


class Gap(Struct):
    title: str
    url: str
    quote: str
    needle: str
    named_consumer: str = ""
    why: str = ""
    next_step: str = ""
    estimated_complexity: Complexity = "medium"
    confidence: float = 0.5


class Gaps(Struct):
    proposals: tuple[Gap, ...]


def compare(inquiry: Inquiry) -> Iterator[dict[str, Any]]:
    files, allowlist = Files(inquiry.root), Allowlist(inquiry.settings.internet_allowlist)
    if not (pages := pages_for(Repository.at(inquiry.root), files)):
        raise Skipped("there is no competitors.yml, and the README links to no alternatives")
    panel, notes = inquiry.agents(), inquiry.notes
    if all(provider.keeps_tools for provider in panel.agents):
        raise Skipped(f"pages are only for an agent with no tools, and {panel.agents[0].name} always has some")
    refused = {page.url: why for page in pages if (why := objection(page.url, allowlist))}
    notes += [f"{url} was not fetched, since {why}." for url, why in refused.items()]
    allowed = {page.url: page for page in pages if page.url not in refused}
    if not allowed:
        raise Skipped(f"no page may be fetched ({next(iter(refused.values()))}); see --internet-allowlist")
    if not (chosen := quota.reserve(list(allowed))):
        raise Skipped(f"the {quota.IN_A_DAY} fetches of a day are used up")
    texts = _texts(chosen, allowlist, notes, panel)
    if not texts:
        raise Skipped(" ".join(notes[len(refused) :]).removesuffix("."))
    material = "\n\n".join(f"==> {url}\n{text}" for url, text in texts.items())
    project = first_bytes(Cleaner(inquiry.root).text(readme_of(files)), _OF_THE_README)
    question = Question(
        "internet", "B", "none", {"goal": inquiry.prompt, "project": project}, material, is_foreign=True
    )
    answer, _ = panel.ask(question, Gaps)
    return _founded(answer.proposals, allowed, texts, notes)


def _texts(addresses: list[str], allowlist: Allowlist, notes: list[str], panel: Panel) -> dict[str, str]:
    texts = {}
    with ThreadPoolExecutor() as pool:
        for url, fetched in [(address, pool.submit(fetch, address, allowlist)) for address in addresses]:
            try:
                texts[url] = first_bytes(text_of(fetched.result()), _OF_A_PAGE)
            except Instructing as kind:
                notes.append(f"{url} was dropped, since it {kind}.")
                panel.warn(f"{INSTRUCTING} {str(kind).replace(' ', '_')} {url}")
            except (NotFetched, LookupError, ValueError) as why:
                notes.append(f"{url} was not read, since {why}.")
    return texts


def _founded(gaps: tuple[Gap, ...], pages: dict[str, Page], texts: dict[str, str], notes: list[str]) -> Iterator[Any]:
    every_word = f" {' '.join(_words(' '.join(texts.values())))} "
    for gap in gaps:
        limits = ((gap.title, 120), (gap.named_consumer, 100), (gap.why, 300), (gap.next_step, 300), (gap.needle, 40))
        title, consumer, why, next_step, needle = (shorten(plain(text), width) for text, width in limits)
        said = ". ".join([title, consumer, why, next_step, needle])
        if fault := _unfounded(gap, texts) or _unsafe(said, every_word):
            notes.append(f"One of the model's proposals was dropped, since {fault}.")
            continue
        yield {
            "title": title,
            "evidence": f"The page of {pages[gap.url].name} describes this, in a passage that Outrider found there: "
            f"{gap.url} . This repository never mentions “{needle}”.",
            "gap_check": {"kind": "absent", "needle": needle, "haystack": WHOLE_REPOSITORY},
            "estimated_complexity": gap.estimated_complexity,
            "confidence": gap.confidence,
            "severity": "feature",
            "named_consumer": consumer,
            "why": why,
            "next_step": next_step,
            "url": gap.url,
            "foreign": True,
        }


def _unfounded(gap: Gap, texts: dict[str, str]) -> str:
    if gap.url not in texts:
        return "it cites a page that was not fetched"
    quote = _words(gap.quote)
    is_there = len(quote) >= _SHORTEST_QUOTE and " ".join(quote) in " ".join(_words(texts[gap.url]))
    return "" if is_there else "its quotation is not on the page"


def _unsafe(said: str, every_word: str) -> str:
    """The model may have been talked into passing a page's words on."""
    words = _words(said)
    runs = (" ".join(words[at : at + _LONGEST_ECHO]) for at in range(len(words) - _LONGEST_ECHO + 1))
    if any(f" {run} " in every_word for run in runs):
        return "it copies a page's words"
    if is_blocked(said) or _NOT_PROSE.search(said) or instructions_in(said):
        return "it holds an address, a command or instructions"
    return ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", plain(text).lower())
