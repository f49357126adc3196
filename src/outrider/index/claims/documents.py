"""Which documents, and which passages of them, claim to describe the repository as it is."""

import re
from collections.abc import Iterator

from outrider.index.claims.markdown import read_markdown
from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.project import Project
from outrider.index.claims.restructured import read_restructured
from outrider.index.disk_files import ROUND_SPEC
from outrider.index.imports.paths import child, folder_of, folders_above, name_of
from outrider.index.snapshot import Snapshot


def any_word(choices: str) -> re.Pattern[str]:
    """Matches one of the choices as whole words, which in a path may be joined by underscores."""
    return re.compile(rf"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", re.IGNORECASE)


_SITE = re.compile(
    r"mkdocs\.ya?ml|conf\.py|(docusaurus|vocs|astro|theme|source)\.config\.\w+|(docs|mint)\.json|_config\.yml"
    r"|(book|hugo)\.toml|\.vitepress|\.vuepress|_sidebar\.md|_toctree\.yml|sidebars?\.(js|ts|json)"
)
_NOT_OURS = any_word(
    r"templates?|fixtures?|testdata|snapshots?|archived?|versioned|deprecated|legacy|attic|patterns"
    r"|(third-?party)?notices?|licen[sc]es?|(?<=\.)(cursor|claude|agents?|codex)/skills"
)
_OTHER_TIMES = any_word(
    r"change-?logs?|changes|changesets?|history|news|releases|release[-_ ]?notes|whats?[-_ ]?new|announce(ments?)?|blog"
    r"|posts|migrat\w+|upgrad\w+|deprecations?|plans?|planning|roadmap|todos?|proposals?|rfcs?|adrs?|decisions|prds?"
    r"|specs?|designs?|drafts?|ideas|post-?mortems?"
    r"|audits?|notes|findings|investigations?|retrospectives?|hand-?offs?|memories|removal|(test|work|dev)[-_]?logs?"
    r"|(?<=[-_])(report|review|analysis|fix(es)?|implementation|complete|status|progress)(?=\.)"
    r"|v\d+(\.\w+)*(?=/)|\d{4}-\d\d-\d\d|phase[-_ ]?\d|summary(?<!/summary)"
)
_OTHER_HEADING = any_word(
    r"change ?log|release notes|what's new|migrat(ing|ion guide)|migration(?= from|$)|upgrading|deprecat\w+|removed"
    r"|breaking|roadmap|planned|future|todo|proposed|proposal|legacy|^before$|^old|coming soon|^\W*v?\d+\.\d+\.\d+"
    r"|acceptance criteria|implementation plan"
)
_NOT_NOW = any_word(
    r"removed|deleted|dropped|deprecated|renamed|replace[sd]|moved|no longer|formerly|previously|used to be|legacy|old"
    r"|older|obsolete|gone|was|were|instead of|rather than|planned|not yet|future|upcoming|coming soon|proposed|would"
    r"|will be (added|called|named)|will add|plan to|todo|hypothetical|imagine|suppose|there is no|there's no|has no"
    r"|(does|do|did)( not|n't) (exist|have|support|use|provide)|not (supported|available|implemented)|never|wrong"
    r"|prefer|avoid|incorrect|invalid|typo|(before|until|prior to) (version |v)?\d[\d.]*"
)
_COUNTER_EXAMPLE = re.compile(
    r"❌|(#|//) *(before|old|wrong|bad|incorrect|don't|deprecated|removed|v\d)\b|^\W*before\W*$", re.I | re.M
)
_TRANSLATION = re.compile(
    r"(?i)[/._-](ar|de|es|fa|fr|hi|id|it|ja|jp|ko|kr|pl|pt|ru|th|tr|uk|vi|zh|cn)([_-][a-z]{2,4})?(/|\.\w+$)"
)
_MANY_LINE_NUMBERS = 10
_MANUALS = any_word(r"docs?|documentation|guides?|manuals?|handbook|wiki|book|www|website|github|runbooks?")
_FOR_CONTRIBUTORS = any_word(r"contribut\w+|develop(ment|ing|ers?)|hacking|internals|architecture|from source")
_SCAFFOLDING = re.compile(
    r"\b(npm|pnpm|yarn|bun) (create|init)\b|\bnpx (-y )?create-|\bcargo (new|init)\b|\bgo mod init\b|\bcookiecutter\b"
    r"|\bmkdir (-p )?[\w-]+\s+(&& )?(\$ )?cd\b"
)
ILLUSTRATIVE = any_word(
    r"e\.g|for (example|instance)|such as|like|say|your|you (have|write|want)|if|when you|optional(ly)?|own"
    r"|similar|example(?=:)"
)
PLACEHOLDER = re.compile(
    r"(?<![a-zA-Z])(?i:my|your|example(?![/.]\w)|foo|bar|baz|xxx+|xyz|some|name|path/to)(?![a-z])|(?<![a-z])(?i:my|your)[a-z]{3}(?<!mysql)"
    r"|Xxx|XXX|Foo|[a-z](?:Name)?Here\b|_here\b|\d{4}-\d\d-\d\d|(?<![a-z])new_[a-z]+_|\.\.\.|[<>{}$*…]"
)


def documents(project: Project) -> Iterator[Document]:
    for path, _, role in project.index.files.values():
        is_test = role == "test" and not re.search(r"(?i)^specs?/|[._-]spec\.\w+$", path)
        if role == "vendored" or is_test or not path.lower().endswith((".md", ".mdx", ".markdown", ".rst", ".txt")):
            continue
        above = list(folders_above(path))
        if (
            _NOT_OURS.search(path)
            or re.search(r"(?i)[-_](example|sample)\.\w+$", path)
            or (
                path.lower().endswith(".txt") and not any(child(folder, "conf.py") in project.paths for folder in above)
            )
        ):
            continue
        # A lone carriage return would end a line for the parser, but not in a location.
        text = project.index.source(path).replace("\r\n", "\n").replace("\r", " ")
        if ROUND_SPEC.fullmatch(path) and "<!-- outrider " in text:  # each of its open boxes is an issue already
            continue
        if "[ ] " in text or not _OTHER_TIMES.search(path):
            yield document_at(project, path, text)


def document_at(project: Project, path: str, text: str) -> Document:
    on_site = path.endswith(".mdx") or not project.index.view(_sites).isdisjoint(folders_above(path))
    document = Document(path, text, on_site)
    (read_restructured if path.lower().endswith((".rst", ".txt")) else read_markdown)(document)
    return document


def _sites(index: Snapshot) -> set[str]:
    """The folders that a site generator publishes."""
    sites = {folder_of(path) for path in Project(index).paths if _SITE.fullmatch(name_of(path))}
    if "" in sites:  # a generator at the root publishes only its folder of pages
        sites = sites - {""} | {"docs", "doc", "content", "src/content", "pages"}
    return sites


def is_retired(document: Document) -> bool:
    states = "abandoned|superseded|rejected|withdrawn|obsolete|deprecated|archived|cancell?ed|outdated|historical"
    opening = rf"(status\W+|^[>*_ ]*|^# .*[(\[:-] ?|^# \W*|this \w+ (is|was|has been) (now )?)({states})\b"
    opening += rf"|^(!!!|:::) ?(warning|danger|caution).*\b({states})\b"
    return any(re.search(opening, line[:200], re.IGNORECASE) for line in document.text.split("\n", 15)[:15])


def describes_the_present(document: Document) -> bool:
    is_draft = re.search(r"(?i)\bstatus\W{1,8}(draft|proposed|planned)", document.text[:1000])
    is_plan = bool(re.search(r"(?im)^## (non-goals|out of scope|acceptance criteria)", document.text))
    opening = " ".join(document.text[:400].split())
    is_draft = is_draft or re.search(
        r"(?i)^\W*.{0,60}\b(refactor(ing)?|proposal|RFC) [=#-]|is a work.in.progress to", opening
    )
    # Line numbers hold only for the day on which they were written.
    is_plan = is_plan or len(re.findall(r"\.(?:py|[jt]sx?|go|rs):\d+[-–\d]*`", document.text)) >= _MANY_LINE_NUMBERS
    return not (_OTHER_TIMES.search(document.path) or is_draft or is_plan or is_retired(document))


def is_manual(document: Document) -> bool:
    """Whether it is kept for readers, as against the working papers that lie about in many repositories."""
    name = name_of(document.path)
    if re.match(r"(?i)readme|contributing|agents|claude|gemini|skill|usage|install|develop|hacking", name):
        return True
    is_placed = document.on_site or "/" not in document.path or _MANUALS.search(folder_of(document.path))
    return bool(is_placed) and len(re.findall(r"(?im)^\s*[-*] \[x\] ", document.text)) < 3


def english_spans(document: Document) -> list[Piece]:
    """The words that mark prose as past or made up are known only in English."""
    is_other_script = 5 * len(document.text) < 4 * len(document.text.encode())
    return [] if is_other_script or _TRANSLATION.search(document.path) else document.spans


def sentence(piece: Piece) -> str:
    """The prose around a span or link, less the code spans."""
    sentences = re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+", piece.context)
    own = next((candidate for candidate in sentences if piece.text in candidate), piece.context)
    return " ".join(re.sub(r"`+[^`]*`+|\]\([^()]*\)", " ", own).split())


def is_illustration(document: Document, piece: Piece) -> bool:
    """Whether it stands in an example or in quoted speech, where names are often made up."""
    before = document.text.split("\n", piece.line)[max(0, piece.line - 5) : piece.line]
    is_announced = any(re.search(r"(?i)^\W*(examples?|use cases?)\b", lead) for lead in (*before, *piece.headings[-1:]))
    is_quoted = piece.context.partition(piece.text)[0].count('"') % 2 == 1
    is_match = bool(re.search(r"`[^`\s]*[*{<][^`\s]*`", piece.context))  # of a pattern that is being explained
    return is_announced or is_quoted or is_match or bool(ILLUSTRATIVE.search(sentence(piece)))


def is_current(piece: Piece) -> bool:
    """Whether the words around it leave it a claim about the present."""
    if piece.context.startswith("[ ] ") or any(map(_OTHER_HEADING.search, piece.headings)):
        return False
    if "\n" in piece.text and (_COUNTER_EXAMPLE.search(piece.text) or _COUNTER_EXAMPLE.search(piece.context)):
        return False
    return not _NOT_NOW.search(sentence(piece)) and not (piece.lead.endswith(":") and _NOT_NOW.search(piece.lead))


def is_about_checkout(document: Document, piece: Piece) -> bool:
    """Whether its paths and commands are those of this repository, and not of the reader's project."""
    if any(map(_FOR_CONTRIBUTORS.search, (document.path, *piece.headings[-2:]))):
        return True
    above = "\n".join(document.text.split("\n", piece.line)[max(0, piece.line - 60) : piece.line])
    if _SCAFFOLDING.search(above) or re.search(r"(?i)\byour (own )?(project|app|repo|package)", piece.context):
        return False
    return not document.on_site and not re.search(r"(^|/)skills/", document.path)
