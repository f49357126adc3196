"""The pages about a project's competitors: from `competitors.yml`, or else from the README."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from outrider.base.errors import UsageError
from outrider.base.limits import OverLimit, require_small_yaml
from outrider.base.repository import Repository
from outrider.base.text import decode, shorten
from outrider.index.disk_files import Files

_LARGEST_FILE = 256 * 1024
_ADDRESS = re.compile(r"(?i)https?://[^\s/]\S*")
_ADDRESS_KEYS = ("url", "urls", "pages", "docs", "homepage", "repo", "repository", "changelog")
_HEADING = re.compile(r"(?m)^(?:(#{1,6}) +(.+)|(\S.*)\n([=~^-])\4{2,} *)$")
_ALTERNATIVES = re.compile(
    r"(?i)\balternatives?\W*$|^\W*alternatives\b|competitors|comparisons?\b|prior art|(similar|related|other) "
    r"(projects|tools|libraries|software|packages|work)"
)
_LINK = re.compile(
    r"(?<!!)\[([^\]\n]{1,100})\](?:\((https?://[^\s)]+)|\[([^\]\n]*)\]|(?![(:]))|`([^`<\n]{1,100}) <(https?://[^\s>]+)>`_"
    r"|(?<![(\w\"])(https?://[^\s)>\]]*[^\s)>\].,;])"
)


class Page(NamedTuple):
    name: str
    url: str


def competitors_file(repository: Repository) -> Path | None:
    places = (repository.named("competitors.yml"), repository.own("competitors.yml"))
    return next(filter(Path.exists, (*places, repository.inside(repository.root / "competitors.yml"))), None)


def pages_for(repository: Repository, files: Files) -> list[Page]:
    path = competitors_file(repository)
    found = read_competitors(path) if path else list(_from_readme(files))
    return list({page.url: page for page in found[::-1]}.values())[::-1]


def read_competitors(path: Path) -> list[Page]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise UsageError(f"{path} is over the limit of {_LARGEST_FILE >> 10} kB: shorten it.")
        text = decode(path.read_bytes())
        require_small_yaml(text)
        aliases = (
            alias_event for alias_event in yaml.parse(text, yaml.SafeLoader) if isinstance(alias_event, yaml.AliasEvent)
        )
        if alias := next(aliases, None):
            raise _Misshapen(alias, "an alias is not followed")
        top = yaml.compose(text, yaml.SafeLoader)
        return list(_entries(_fields(top).get("competitors", top))) if top else []
    except OverLimit as error:
        raise UsageError(f"{path} is {error}: simplify it.") from None
    except _Misshapen as error:
        cure = "write each as `- name: NAME` with `url: https://…` below it"
        raise UsageError(f"{path}, line {error.args[0].start_mark.line + 1}: {error.args[1]}: {cure}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: it is not valid YAML ({error.problem}): correct it.") from None
    except (yaml.YAMLError, OSError) as error:
        raise UsageError(f"{path} can't be read ({shorten(str(error), 120)}): save it as YAML in UTF-8.") from None


class _Misshapen(Exception):
    """Its arguments are the node and what is wrong with it."""


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {str(key.value).strip().lower(): value for key, value in pairs}


def _entries(node: yaml.Node) -> Iterator[Page]:
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from _pages(str(name.value), value)
    elif isinstance(node, yaml.SequenceNode):
        for child in node.value:
            yield from _pages("", child)
    elif node.value:
        raise _Misshapen(node, "this is no list of competitors")


def _pages(name: str, node: yaml.Node) -> Iterator[Page]:
    if isinstance(node, yaml.MappingNode):
        fields, keys = _fields(node), [str(key.value).strip().lower() for key, _ in node.value]
        if again := [key for at, (key, _) in enumerate(node.value) if keys[at] in keys[:at]]:
            raise _Misshapen(again[0], "this key comes twice in one competitor")
        if not (addresses := [fields[key] for key in _ADDRESS_KEYS if key in fields]):
            raise _Misshapen(node, "this competitor has no url")
        name = fields["name"].value if isinstance(fields.get("name"), yaml.ScalarNode) else name
        yield from (page for address in addresses for page in _pages(name, address))
    elif isinstance(node, yaml.SequenceNode):
        yield from (page for child in node.value for page in _pages(name, child))
    elif _ADDRESS.fullmatch(address := node.value.strip()):
        yield _page(name, address)
    else:
        raise _Misshapen(node, f"{shorten(address, 60)!r} is no http or https address")


def _page(name: str, address: str) -> Page:
    address = address.partition("#")[0]
    return Page(shorten(name.strip("*`_ "), 60) or shorten(address.partition("://")[2].rstrip("/"), 60), address)


def readme_of(files: Files) -> str:
    path = next((file for file in files.paths if re.fullmatch(r"(?i)readme(\.\w+)?", file)), "")
    return "\n".join(files.lines(path)) if path else ""


def _from_readme(files: Files) -> Iterator[Page]:
    text = readme_of(files)
    targets = {name.lower(): url for name, url in re.findall(r"(?m)^\[([^\]]+)\]: *<?(https?://[^\s>]+)", text)}
    text = re.sub(r"(?ms)^```.*?^```|^\[[^\]\n]+\]: [^\n]*", "", text)
    headings = [(match, len(match[1] or "") or 1 + (match[4] != "=")) for match in _HEADING.finditer(text)]
    for at, (heading, rank) in enumerate(headings):
        if _ALTERNATIVES.search(heading[2] or heading[3]):
            end = next((match.start() for match, other in headings[at + 1 :] if other <= rank), len(text))
            for name, inline, reference, rst_name, rst, bare in _LINK.findall(text[heading.end() : end]):
                if address := inline or rst or bare or targets.get((reference or name).lower()):
                    yield _page(name or rst_name, address)
