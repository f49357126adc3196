"""Comments in which FIXME, BUG, XXX, HACK or TODO states a defect that the code has now."""

import re
from collections.abc import Iterator

from outrider.base.text import shorten
from outrider.discover.inquiry import Code
from outrider.discover.records import Proposal
from outrider.index.gaps import GapCheck
from outrider.index.locations import Location
from outrider.index.syntax import Tree, enclosing, line, text
from outrider.researchers.codebase_signals.sites import site
from outrider.researchers.rules import Rule

ADMITTED_DEFECT = Rule(
    "admitted-defect",
    "correctness",
    0.5,
    "whoever meets the case that the comment describes",
    "The author knew of this defect, but a comment is in nobody's queue.",
    "Require an issue and a failing test for each comment that admits a defect.",
    "medium",
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


_MARKERS = ("FIXME", "BUG", "XXX", "HACK", "TODO")
_MARKER = re.compile(rf"@?({'|'.join(_MARKERS)})\b(\([^)]*\))?( *[:!-]+)? *")
_CODE = re.compile(r"^(def|func|fn|class|const|let) |^[\w.]+( :?= |\()|[{;]$")
_MOST_LINES = 4
_FEWEST_WORDS = 4
_HARM = _any_of(
    r"crash(es)?(?! (report|log|dump|handl|recover))|panics|segfaults|deadlocks?(?! detect)|hangs",
    r"loops forever|infinite (loop|recursion)|overflows|underflows|(integer|buffer|stack) overflow",
    r"(will|can) (panic|hang|overflow|leak|race|fail|break|throw|lose|corrupt)",
    r"leaks|leaked|leaking|we (leak|lose)|(memory|resource|goroutine|connection|handle|descriptor|fd) leak(?! detect)",
    r"races|racy|(data|a) race|race (condition|between|with|when|if)",
    r"(not|isn't) (thread|goroutine|concurrency)[- ]safe|(sql|shell|command) injection|path traversal",
    r"off[- ]by[- ]one|out of (bounds|range)|divi(sion|des?) by zero|(nil|null) (pointer|deref\w*)",
    r"use[- ]after[- ]free|double[- ](free|count|charg)\w*|corrupts|corrupted|data loss",
    r"loses (\w+ )?(data|updates?|writes?|messages?|events?|precision|changes|items?|records?|rows?|work|cents?)",
    r"(is|are|gets?) (silently )?(lost|dropped|truncated|overwritten|(applied|counted|charged|sent) twice)",
    r"(return|give|produce|yield|report|use|compute|show|pick|round)s? (the |an? )?(wrong|incorrect|stale|garbage)",
    r"(wrong|incorrect(ly)?|broken|fails|breaks|blows up) (\w+ ){0,2}(when|if|for|on|with|after|under|during|across)",
    r"(raises|throws) (an? )?(\w*error|\w*exception) (when|if|for|on)",
    r"silently (drops|ignores|swallows|truncates|overwrites|fails|skips)",
    r"never (closed|released|freed|unlocked|invalidated|expires|terminates|closes|releases|fires)",
)
# Under TODO these only say that a feature is missing.
_SHORTFALL = _any_of(
    r"((does|do)( not|n't)|fails to) (handle|work (when|if|for|on|with)|check|close|release|escape|validate|account)",
    r"(is|are) (not|never) (handled|checked|closed|released|escaped|validated|updated|reset)",
    r"ignores|drops|skips|overwrites|swallows|returns .{1,40} instead of",
    r"(wrong|incorrect) (result|value|order|total|answer|index|offset|sign|unit)s?",
)
_NOT_A_DEFECT_HERE = _any_of(
    r"maybe|perhaps|probably|possibl[ey]|potential(ly)?|might",
    r"in theory|theoretically|not sure|i think|seems?|for some reason|whether",
    r"works? ?arounds?|upstream|(bug|issue|regression) in|third[- ]party",
    r"(remove|delete|drop|revert|revisit) .{0,60}(once|when|after)|used to|no longer|previously|was fixed|fixed in",
    r"intentional(ly)?|on purpose|by design|harmless|(is|that's|it's) (fine|ok|okay)",
    r"if we'd|to ensure|is required|must be|(will|would) cause",
    r"otherwise|or else|without (this|it)|not doing this",
    r"type[- ]?(check\w*|ignore)|mypy|pyright|typescript|lint\w*|clippy|compiler",
)
_WARDED_OFF = _any_of(
    r"avoids?|prevents?|guards?|protects?|so|no|not|never|cannot|\w+n't|would|detects?|against|in case|ensure|check",
    r"docs?|tests?|when we|once|^but",
)
_WISH = re.compile(
    r"(?i)(we |i )?(add|allow|support|implement|refactor|rename|remove|delete|move|use|make|consider|clean|simplify"
    r"|replace|improve|document|investigate|look|figure|find|log|report|warn|show|retry|raise|should|could|need"
    r"|handle|decide|split|write|explain|measure|track|count|return|throw|reject|catch)\b"
)
_CLAUSE_END = r"[,;:] +| -+ | — | because | since "


def findings(code: Code) -> Iterator[Proposal]:
    for path, language, _ in code.index.files.values():
        if not language or code.role(path) != "source":
            continue
        if not any(marker in code.index.source(path) for marker in _MARKERS):
            continue
        for marker, remark, first_line, place in _marked(code.tree(path)):
            if claim := defect_in(marker, remark):
                yield ADMITTED_DEFECT.finding(
                    f"Known defect in {site(code, path, place.start)}: {shorten(claim, 110)}",
                    place,
                    f'A {marker} comment says: "{remark}"',
                    "Reproduce it in a test, fix it, and delete the comment.",
                    GapCheck("present", first_line, path),
                )


def defect_in(marker: str, remark: str) -> str:
    """The sentence that states a present defect, or ""."""
    if "?" in remark or _NOT_A_DEFECT_HERE.search(remark):
        return ""
    sentences = re.split(r"(?<=[a-z)`]{2})\. +", remark.rstrip(". "))[:2]
    concrete = [sentence for sentence in sentences if len(sentence.split()) >= _FEWEST_WORDS]
    if admitted := next((each for each in concrete if _admits(marker, each)), ""):
        return admitted
    # BUG needs no word of harm to mean one.
    is_statement = len(sentences[0].split()) > _FEWEST_WORDS and not _WISH.match(remark) and "http" not in remark
    return sentences[0] if marker == "BUG" and is_statement else ""


def _admits(marker: str, sentence: str) -> bool:
    """`Add a lock: this races with the flush` wishes in one clause and admits in the next."""
    is_wish = _WISH.match(sentence)
    for clause in re.split(_CLAUSE_END if is_wish else f"{_CLAUSE_END}| so (?!that)| and ", sentence):
        found = _HARM.search(clause) or (_SHORTFALL.search(clause) if marker in ("FIXME", "BUG") else None)
        if not found or _WISH.match(clause) or _WARDED_OFF.search(subject := clause[: found.start()]):
            continue
        if marker == "TODO" and re.search(r"\b(may|could)\b", subject):
            continue
        # These two mostly tell of trouble that the code keeps away.
        if marker not in ("HACK", "XXX") or re.fullmatch(r"(?i)((this|it) (\w+ )?)?", subject):
            return True
    return False


def _marked(tree: Tree) -> Iterator[tuple[str, str, str, Location]]:
    """Each marker that opens a line of a comment, with its whole remark, its first line, and its place."""
    said: dict[int, str] = {}
    trailing: set[int] = set()
    for comment in tree.find("comment", "line_comment", "block_comment", "multiline_comment"):
        if tree.language == "rust" and re.match(r"mod tests?\b", text(enclosing(comment, "mod_item"))[:12]):
            continue
        if (before := comment.prev_sibling) and before.end_point[0] == comment.start_point[0] and before.end_point[1]:
            trailing.add(line(comment))
        for number, content in enumerate(text(comment).rstrip().split("\n"), line(comment)):
            said[number] = content.strip().removesuffix("*/").lstrip("#/*!- \t").rstrip()
    for start, content in said.items():
        if not (found := _MARKER.match(content)) or (found[1] == "BUG" and not (found[2] or found[3])):
            continue
        end = start
        for number in range(start + 1, start + _MOST_LINES):
            following = said.get(number)
            if not following or number in trailing or _MARKER.match(following) or _CODE.search(following):
                break
            end = number
        remark = " ".join([content[found.end() :], *(said[number] for number in range(start + 1, end + 1))])
        yield found[1], shorten(remark, 500), content, Location(tree.path, start, end)
