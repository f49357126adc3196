"""Taking a query apart: its title and body, the names, paths, frames and quotes in it, and its scope sections."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from outrider.base.patterns import lazy
from outrider.find.levels import Choice, choose_level
from outrider.index.roles import Role
from outrider.index.words import terms

_LONGEST_TITLE = 300
_LONGEST_LINE = 1000
_EDGE = 20_000  # characters at each end of a long paste that are searched for names, frames and quotes
_OPENING = 4000  # characters
_MOST_MENTIONS = 80
_WORDS_IN_A_SENTENCE = 12  # a shorter question is mostly made of the code's own words

# A report is a pasted text of several lines. A sentence is one line of plain words. All else is a question, or a name.
Kind = Literal["report", "sentence", "question"]

STOP_TERMS = frozenset(
    terms(
        "a about after again also am an and any are as at be because been before being between both but by can cannot "
        "could did do does doesn don during each etc for from had has have he her here him his how however if in into "
        "is isn it its just me might more most much must my no nor not of on one only onto or other our out please "
        "same she should so some such than thanks that the their them then there these they this those through to too "
        "upon us very via was we were what when where whether which while who why will with within without would you "
        "your"
    )
)
# Speech is full of these and code has few, so in a sentence they would weigh much and mean nothing.
EVERYDAY_TERMS = frozenset(
    terms(
        "actually ago all almost alone already although altogether always another anybody anyone anything anywhere "
        "around aren away back became become begin came come completely couldn decide didn different done else enough "
        "even eventually ever every everybody everyone everything exactly far few fine gave get give given go goes "
        "going gone got hadn hasn haven having immediately inside instead itself keep kept knew know later least less "
        "let like little ll lot made make many may maybe mean mine myself nearly need never nobody nothing now off "
        "often once ones others over own people perfectly person put quite rather re really said say seem several "
        "shouldn simply since somebody someone something sometimes somewhere soon still suddenly sure take tell "
        "themselves thing though told took tried try turn two until up ve want wasn way well went weren whatever "
        "whenever whole whose won work wouldn yet"
    )
)
# These tell that something goes wrong or gets done, and not what. That a repository lacks one is no reason for doubt.
VAGUE_TERMS = EVERYDAY_TERMS | frozenset(
    terms(
        "add behavior behaviour broken bug change check code crash debug define explain fail failure feature find fix "
        "flow follow handle happen implement implementation incorrect investigate issue logic need perform problem "
        "process refactor return slow support trace understand unexpected use wrong"
    )
)
# These say what kind of question it is, and count only where nothing else is asked.
_ASKING_TERMS = frozenset(terms("bug code explain implemented happens defined use show tell codebase"))
_TEST_TERMS = frozenset(terms("test spec unit case suite file cover coverage"))
_WHOLE = lazy(r"\b(?:architecture|code ?base|(?:this|the) (?:repo(?:sitory)?|project)|overview)\b", re.IGNORECASE)
_WHOLE_TERMS = frozenset(
    terms(
        "architecture audit base comprehensive describe entire give high level map organised organized overall "
        "overview project repo repository review start structure summarise summarize tour understand whole work"
    )
)

_SECTION = lazy(r"[#*_ ]{0,6}(YOUR ASSIGNED SCOPE|DO NOT EXPLORE)[*_]{0,2}(?: ?:[*_]{0,2}|$)", re.IGNORECASE)
_HTML_COMMENT = lazy(r"(?s)<!--(?:(?!<!--).){0,3000}?-->")
_BULLET = lazy(r"\s*(?:[-*•+]|\d+[.)])\s+")
_LABEL = lazy(r"^(?:#+ +)?(?:(?:task|query|question|goal|title)\s*:\s*)?", re.IGNORECASE)
_NAME = lazy(r"(?<![\w$])[A-Za-z_$][\w$]*+(?:(?:\.|::|#|->|\\)[A-Za-z_$][\w$]*+)*+")
_PATH = lazy(r"(?<![\w./\\@+-])([\w./\\@+-]+\.[A-Za-z]\w{0,6})(?![\w/])(?:(?::|#L|\", line )(\d{1,7}))?")
_INNERMOST_LAST = lazy(r'File "([^"\n]+)", line (\d{1,7})(?:, in ([\w<>]+))?|^(\S+\.py) in (\w+)\(', re.MULTILINE)
_INNERMOST_FIRST = lazy(
    r"^[ \t]*(?:at |from |#\d+ |\t)(?:(?:async |new )?([\w$.<>]+) ?\()?(?:.*\) in )?"
    r"([^\s():]+\.\w{1,6})(?::line |[:(])(\d{1,7})",
    re.MULTILINE,
)
_QUOTED = lazy(r"\"([^\"\n]{4,200})\"|(?<!\w)'([^'\n]{4,200})'(?!\w)|`([^`\n]{4,200})`|“([^”\n]{4,200})”")
_MESSAGE = lazy(r"(?:Error|Exception|Warning|\berror|\bpanic|\bfatal|ERROR|WARNING)\b[\])]?: (.{8,200})")
_CODE_LINE = lazy(r"\s{4}|\t|\s*(?:>>>|\.\.\.|\$ |In \[|(?:import|from|def|class) \S|[\w.\[\]]+ ?= )")
_ABOUT_LOGGING = lazy(r"\b(?:logs?|logg(?:ing|ed|ers?)|print(?:s|ed)?|comments?|todos?|fixmes?)\b", re.IGNORECASE)
_ABOUT: dict[Role, str] = {
    "test": r"\b(?:tests?|specs|test (?:cases?|files?|suite|coverage)) (?:for|of|that|cover\w*)\b"
    r"|\b(?:which|what) tests?\b"
    r"|\b(?:unit|integration|e2e|regression|flaky|failing) tests?\b|\btested\b|^tests?\b(?! client| runner)"
    r"|^(?!how\b).*\b(?:tests?|test (?:cases?|files?|suite|fixtures?))\W*$"
    r"|(?<!\w)(?:test_\w+|(?-i:Test[A-Z]\w+))|\bconftest",
    "config": r"\b(?:config(?:uration)?|settings?) (?:files?|for|of|values?)\b"
    r"|\b(?:config(?:uration|ured)?|settings?)\W*$"
    r"|\b(?:dockerfile|docker[ -]compose|makefile|pyproject|tsconfig|ci (?:workflow|pipeline|job)|github actions)\b",
    "docs": r"\b(?:docs|documentation|guide|tutorial) (?:for|of|on|about)\b|\b(?:readme|changelog|documented)\b"
    r"|\b(?:docs|documentation|guide|tutorial)\W*$",
    "example": r"\b(?:examples?|benchmarks?) (?:for|of)\b|\b(?:examples?|benchmarks)\W*$",
}


class Frame(Struct, frozen=True):
    path: str
    line: int  # 0 if not given
    function: str


class Query(Struct, frozen=True):
    title: str  # the first line, less the words that chose the level
    typed: str  # all of it as it was given, less its scope sections
    prose: str  # the title and the opening of the body's sentences
    kind: Kind
    choice: Choice
    title_terms: Counter[str]
    prose_terms: Counter[str]  # of the body's sentences
    code_terms: Counter[str]  # of its code and pasted output
    backticked_terms: Counter[str]
    opening_terms: tuple[str, ...]  # of the text's first few pages, in their order
    imports: dict[str, str]  # what an example's imports make a name stand for: `np` for `numpy`
    title_names: tuple[str, ...]  # what looks like code, perhaps qualified: `charge`, `pay.service.charge`
    names: tuple[str, ...]  # those, and the body's
    paths: tuple[tuple[str, int], ...]  # with the line, or 0
    frames: tuple[Frame, ...]  # innermost first
    quotes: tuple[str, ...]
    about: frozenset[Role]  # the kinds of file, other than source, that it asks for
    is_about_everything: bool  # as in "explain the architecture"
    about_logging: bool
    scope: tuple[str, ...]
    exclusions: tuple[str, ...]

    @property
    def is_report(self) -> bool:
        return self.kind == "report"

    @property
    def all_terms(self) -> Counter[str]:
        return self.title_terms + self.prose_terms + self.code_terms


def parse_query(text: str) -> Query:
    text = text.lstrip("\ufeff").replace("\xa0", " ").replace("\u202f", " ")  # web pages have no-break spaces
    text = re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text  # a terminal's colours
    lines, scope, exclusions = _take_sections(text.splitlines())
    typed = "\n".join(lines).strip()
    if len(lines) > 1:
        lines = _HTML_COMMENT.sub("", "\n".join(lines)).strip().split("\n")
    first, *rest = [line.rstrip() for line in lines if line.strip()] or [", ".join(scope)]
    first = _LABEL.sub("", " ".join(first.split()), count=1) or first
    if len(first) > _LONGEST_TITLE:
        cut = first.rfind(" ", 0, _LONGEST_TITLE) + 1 or _LONGEST_TITLE
        first, rest = first[:cut].strip(), [first[cut:], *rest]
    if re.match(r"Traceback \(most|`{3}", first) and rest:  # a bare traceback says what happened at its end
        first, rest = (_MESSAGE.findall("\n".join(rest[-50:])) or rest)[-1][:_LONGEST_TITLE].strip(), [first, *rest]
    choice, title = choose_level(first, is_report=bool(rest))
    prose, code = _split_body(rest)

    body = "\n".join(line[:_LONGEST_LINE] for line in rest)
    body = body if len(body) <= 2 * _EDGE else f"{body[:_EDGE]}\n{body[-_EDGE:]}"
    whole = f"{title}\n{body}"
    title_names = _names(title, alone=not rest)
    about = frozenset(() if rest else _roles_asked_for(title))
    topic = set(topic_terms(title))
    kind: Kind = "report" if rest else "sentence" if len(title.split()) >= _WORDS_IN_A_SENTENCE else "question"
    if kind == "sentence":
        topic = topic - EVERYDAY_TERMS or topic
    if "test" in about and " " in title:  # every test has these words
        topic = topic - _TEST_TERMS or topic
    subject = set(significant(title)) - _ASKING_TERMS - _WHOLE_TERMS
    is_whole = bool(_WHOLE.search(first)) and not (rest or subject or any("." in name for name in title_names))
    return Query(
        title=title,
        typed=typed,
        prose=f"{title} {prose[:_OPENING]}".strip(),
        kind=kind,
        choice=choice,
        title_terms=Counter(set() if is_whole else topic),
        prose_terms=Counter(significant(prose)),
        code_terms=Counter(significant(code)),
        backticked_terms=Counter(significant(" ".join(re.findall(r"`([^`\n]+)`", whole)))),
        opening_terms=tuple(significant(whole[:_OPENING])),
        imports=_imports(body) if "import" in body else {},
        title_names=() if is_whole else title_names,
        names=tuple(dict.fromkeys([*title_names, *_names(body)]))[:_MOST_MENTIONS],
        paths=_paths(_INNERMOST_LAST.sub("", whole) if rest else whole) if "." in whole else (),
        frames=_frames(whole) if "." in whole or '"' in whole else (),
        quotes=_quotes(whole, title),
        about=about,
        is_about_everything=is_whole,
        about_logging=bool(_ABOUT_LOGGING.search(title)),
        scope=scope,
        exclusions=exclusions,
    )


def _roles_asked_for(title: str) -> list[Role]:
    return [role for role, pattern in _ABOUT.items() if re.search(pattern, title, re.IGNORECASE)]


def topic_terms(line: str) -> list[str]:
    found = significant(re.sub(r"(?i)\bworks?(?=\W*$| (?:in|with|when|for|internally)\b)", "", line)) or terms(line)
    return [term for term in found if term not in _ASKING_TERMS] or found


def significant(text: str) -> list[str]:
    return [term for term in terms(text) if term not in STOP_TERMS]


def _take_sections(lines: list[str]) -> tuple[list[str], tuple[str, ...], tuple[str, ...]]:
    """A section holds the rest of its heading's line, and the list or the paragraph below the heading."""
    kept: list[str] = []
    scope: list[str] = []
    exclusions: list[str] = []
    items: list[str] | None = None
    takes = ""  # what the open section still takes: "anything", a "paragraph" or "bullets"
    for line in lines:
        before, *headed = _SECTION.split(line) if len(line) <= _LONGEST_LINE else [line]
        if headed:
            kept.append(before)
            for heading, inline in zip(headed[::2], headed[1::2], strict=True):
                items = scope if heading.lower().startswith("your") else exclusions
                items.append(inline)
                takes = "bullets" if inline.strip() else "anything"
        elif items is not None and (bullet := _BULLET.match(line)):
            items.append(line[bullet.end() :])
            takes = "bullets"
        elif not line.strip():
            takes = "bullets" if takes == "paragraph" else takes
        elif items is not None and takes != "bullets" and not re.match(r"[A-Z ]{4,}:|#+ ", line):
            items.append(line)
            takes = "paragraph"
        else:
            items = None
            kept.append(line)
    return kept, _items(scope), _items(exclusions)


def _items(lines: list[str]) -> tuple[str, ...]:
    bare = (re.sub(r"\s\([^)]*\)| (?:-+|—|→) .*", "", line[:_LONGEST_LINE]) for line in lines)
    pieces = (piece.strip().rstrip(".").strip("`'\"") for line in bare for piece in re.split(r"[,;]| and | or ", line))
    split: list[str] = []
    for piece in pieces:
        is_list_of_paths = all("/" in word for word in piece.split())
        split += piece.split() if is_list_of_paths else [piece]
    items = dict.fromkeys(item for item in split if item.lower() not in ("none", "nothing", "n/a"))
    return tuple(items)[:_MOST_MENTIONS]


def _split_body(lines: list[str]) -> tuple[str, str]:
    prose, code = [], []
    fenced = False
    for line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif fenced or _CODE_LINE.match(line):
            code.append(line)
        else:
            prose.append(re.sub(r"https?://\S+", " ", line))
    return "\n".join(prose), "\n".join(code)


def _names(text: str, alone: bool = False) -> tuple[str, ...]:
    """Identifiers that are written as code. With `alone`, a text of one word is one too."""
    text = re.sub(r"https?://\S+|(?<![\w./-])[\w.-]*+/[\w./-]+\.[a-z]{1,4}\b", " ", text)
    matches = list(_NAME.finditer(text))
    names = []
    for match in matches:
        name, before, after = match[0], text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        is_marked = before in ("`", "@", ".") or after in ("`", "(")
        is_shaped = not name.isalpha() or not name[1:].islower() or (name[0].isupper() and not _opens_sentence(match))
        is_word = name.lower() in STOP_TERMS or name in ("e.g", "i.e", "I") or (len(name) == 1 and name.islower())
        if len(name) <= 200 and (is_marked or (is_shaped and not is_word) or (alone and len(matches) == 1)):
            names.append(re.sub(r"::|#|->|\\", ".", name))
    return tuple(dict.fromkeys(names))


def _opens_sentence(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 8) : match.start()].rstrip(" *#-")
    return before[-1:] in ("\n", ".", "?", "!") if before else match.string.count(" ") > 3


def _imports(text: str) -> dict[str, str]:
    found = {}
    for module, names in re.findall(r"(?:\bfrom ([\w.]{1,200}) )?\bimport \(?([\w., ]{1,300})", text):
        for words in filter(None, map(str.split, names.split(","))):
            alias = words[2] if len(words) > 2 and words[1] == "as" else words[0]
            found[alias] = f"{module}.{words[0]}".strip(".")
    return dict(list(found.items())[:_MOST_MENTIONS])


def _paths(text: str) -> tuple[tuple[str, int], ...]:
    found = ((path.replace("\\", "/"), int(line or 0)) for path, line in _PATH.findall(text))
    return tuple(dict.fromkeys(found))[: 4 * _MOST_MENTIONS]


def _frames(text: str) -> tuple[Frame, ...]:
    listed = [
        (path or bare, line, name or bare_name) for path, line, name, bare, bare_name in _INNERMOST_LAST.findall(text)
    ]
    listed = listed[::-1] + [(path, line, name) for name, path, line in _INNERMOST_FIRST.findall(text)]
    frames = (Frame(path.replace("\\", "/"), int(line or 0), name.rpartition(".")[2]) for path, line, name in listed)
    return tuple(dict.fromkeys(frames))[:_MOST_MENTIONS]


def _quotes(text: str, title: str) -> tuple[str, ...]:
    """Text that may stand in the source as it is: messages, quotations of several words, and the title itself."""
    marked = _QUOTED.findall(text) if any(mark in text for mark in "\"'`“") else []
    quoted = [quote for match in marked for quote in match if " " in quote.strip() or quote in title]
    found = [*(_MESSAGE.findall(text) if ": " in text else ()), *quoted, *([title] if title.count(" ") >= 3 else [])]
    return tuple(dict.fromkeys(quote.strip() for quote in found))[:30]
