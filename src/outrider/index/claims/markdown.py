"""Reading Markdown and MDX into a document's pieces."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from outrider.index.claims.markup import LONGEST_CONTEXT, Document, Piece

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# MDX has no indented code, and its tags hold Markdown.
_MDX = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["code", "html_block"])
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_MDX_COMMENT = re.compile(r"^[ \t]*(\{/\*|<!--).*?(\*/\}|-->|\Z)", re.DOTALL | re.MULTILINE)
_HTML_LINK = re.compile(r'<(?:a|img)\s[^<>]{0,300}?\b(?:href|src)="([^"\n]+)"')


def _blanked(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def read_markdown(document: Document) -> None:
    text, parser = _FRONT_MATTER.sub(_blanked, document.text), _MARKDOWN
    if document.path.endswith(".mdx"):
        # A fence that is indented under a tag would be read as more of its paragraph.
        text, parser = re.sub(r"(?m)^[ \t]+(?=```)", "", _MDX_COMMENT.sub(_blanked, text)), _MDX
    lines = text.split("\n")
    tokens = parser.parse(text)
    outline: dict[str, str] = {}
    lead = before = ""
    for at, token in enumerate(tokens):
        if not token.map:
            continue
        start, headings = token.map[0] + 1, tuple(outline.values())
        if token.type in ("fence", "code_block"):
            language = re.split(r"[^\w-]", token.info.strip().lstrip("{").lower())[0]
            context = f"{before} {token.info}"
            document.blocks.append(Piece(token.content, start + bool(token.markup), headings, context, lead, language))
        elif token.type == "html_block" and "<!--" not in token.content:
            for number, line in enumerate(token.content.split("\n"), start):
                document.links += [Piece(target, number, headings) for target in _HTML_LINK.findall(line)]
        elif token.type == "inline":
            opener = tokens[at - 1]
            before = (lines[start - 1] if opener.tag in ("td", "th") else token.content)[:LONGEST_CONTEXT]
            if opener.type == "heading_open":
                outline = {tag: title for tag, title in outline.items() if tag < opener.tag} | {opener.tag: before}
            if opener.level == 0:
                lead = ""
            is_item = tokens[at - 2].type == "list_item_open"
            is_term = is_item or opener.type == "heading_open" or tokens[at - 2].type == "tr_open"
            place = Piece("", start, tuple(outline.values()), before, lead, is_term=is_term)
            if is_item and token.content.startswith("[ ] "):
                document.boxes.append(place._replace(text=before[4:].strip()))
            _read_inline(document, token, place, lines)
            if opener.level == 0:
                lead = before


def _read_inline(document: Document, inline: Token, place: Piece, lines: list[str]) -> None:
    line, is_struck, link = place.line, False, ""
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            line += 1
        elif child.type in ("s_open", "s_close"):
            is_struck = child.type == "s_open"
        elif child.type in ("link_open", "link_close", "image"):
            target = str(child.attrs.get("href") or child.attrs.get("src") or "")
            link = link if child.type == "image" else target
            if target and not is_struck:
                document.links.append(place._replace(text=target, line=line))
        elif child.type == "code_inline" and not is_struck and not link:  # a link's text is judged by its target
            # A span that wraps hides a line break.
            line = next((n for n in range(line, min(line + 3, len(lines) + 1)) if child.content in lines[n - 1]), line)
            document.spans.append(place._replace(text=child.content.strip(), line=line))
        elif child.type == "text" and re.search(r"\w", child.content):
            place = place._replace(is_term=False)
