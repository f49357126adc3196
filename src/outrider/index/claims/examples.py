"""What code blocks take from the repository's own packages.

Examples are fragments, with prompts, output and ellipses, so they are scanned for statements rather than parsed.
"""

import re
from collections.abc import Iterator

from outrider.index.claims.markup import Document, Piece
from outrider.index.claims.members import missing_member
from outrider.index.claims.package_names import PackageNames
from outrider.index.claims.project import Project, whole_word
from outrider.index.claims.python_names import Missing, PythonNames

Found = Iterator[tuple[int, Missing | None]]  # with the offset in the block

_PYTHON = ("", "python", "py", "python3", "pycon", "ipython")
_JAVASCRIPT = ("", "js", "javascript", "jsx", "mjs", "cjs", "ts", "typescript", "tsx")
_STRING = r""""(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'"""
_PYTHON_NOISE = re.compile(rf'"""[\s\S]*?(?:"""|\Z)|{_STRING}|#.*')
_NOISE = re.compile(rf"{_STRING}|`[^`]*`|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_FROM_IMPORT = re.compile(r"^[ \t>.]*from ([\w.]+) import (\([^()]*\)|[\w, ]+)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t>.]*import ([\w.]+)(?: as (\w+))?", re.MULTILINE)
_DOTTED = re.compile(r"(?<![\w./@-])(\w+)((?:\.\w+)+)")
_JS_IMPORT = re.compile(
    r"^[ \t]*(?:import (?:type )?(?:\w+, *)?|(?:const|let|var) )\{([^{}]*)\} *"
    r"""(?:from *|= *require\()['"]([^'"\n]+)""",
    re.MULTILINE,
)
_JS_WHOLE = re.compile(
    r"""(?:import \* as (\w+) from |const (\w+) = require\()['"]([^'"\n]+)['"]\)?;?$""", re.MULTILINE
)
_RUST_PATH = re.compile(r"(?<![\w:])(\w+)::((?:\w+::)*(?:\w+|\{[^;]{0,1000}\}))")
_INSTANCE = re.compile(r"\b(\w+) = (?:new )?(?:\w+\.)?([A-Z]\w+)\((?:[^()]|\([^()]*\)){0,500}\)(?!\s*\.)")
_GO_STANDARD = re.compile(
    r"adler32|aes|ascii85|asn1|ast|atomic|base32|base64|big|binary|bits|bufio|build|bytes|bzip2|cgi|cipher|cmp|color"
    r"|constant|context|cookiejar|crc32|crypto|csv|debug|draw|driver|embed|encoding|errors|exec|expvar|filepath|flag"
    r"|flate|fmt|fnv|format|fs|gif|gob|gzip|hash|heap|hex|hmac|html|http|httptest|httptrace|httputil|image|io|ioutil"
    r"|iter|jpeg|json|jsonrpc|list|log|mail|maps|math|md5|metrics|mime|multipart|net|netip|os|parser|path|pem|plugin"
    r"|png|pprof|printer|rand|reflect|regexp|ring|rpc|rsa|runtime|scanner|sha1|sha256|signal|slices|slog|smtp|sort|sql"
    r"|strconv|strings|sync|syscall|syslog|tar|template|testing|time|tls|token|trace|unicode|url|user|utf8|x509|xml|zip"
)


def _blanked(noise: re.Pattern[str], text: str) -> str:
    return noise.sub(lambda match: re.sub(r".", " ", match[0]), text)


def _listed(match: re.Match[str], group: int) -> Iterator[tuple[int, str]]:
    """The names in a list of imports, without their aliases."""
    for entry in re.finditer(r"(?:\bas +\w+|: *\w+|\btype )|(\w+)", match[group].replace("::", "  ")):
        if entry[1] and entry[1] not in ("self", "default"):
            yield match.start(group) + entry.start(), entry[1]


def shadows(document: Document, name: str) -> bool:
    """Whether an example has a variable or parameter that is named like a package."""
    bindings = (
        rf"(?<![\w.]){name}(?:, \w+)* :?= (?!require)",
        rf"\bas {name}\b|from \S+ import (?:\w+, )*{name}\b",
        rf"(?:[(,] ?|var ){name} [*\w]|def \w+\([^()]*\b{name}\b",
    )
    return any(re.search("|".join(bindings), block.text) for block in document.blocks if name in block.text)


class Examples:
    def __init__(self, project: Project) -> None:
        self._project, self.python, self.packages = project, PythonNames(project), PackageNames(project)

    def missing(self, document: Document) -> Iterator[tuple[Piece, int, Missing]]:
        readers = {
            _PYTHON: self._python,
            _JAVASCRIPT: self._javascript,
            ("go", "golang"): self._go,
            ("rust", "rs"): self._rust,
        }
        for block in document.blocks:
            for read in (read for languages, read in readers.items() if block.language in languages):
                for offset, missing in read(document, block):
                    if missing:
                        yield block, block.line + block.text.count("\n", 0, offset), missing

    def is_imported_from_others(self, document: Document, name: str) -> bool:
        word = whole_word(name)
        for text in (block.text for block in document.blocks if name in block.text):
            if any(
                word.search(names) and not self.python.is_own(module) for module, names in _FROM_IMPORT.findall(text)
            ):
                return True
            if any(word.search(names) and not self._is_own_npm(module) for names, module in _JS_IMPORT.findall(text)):
                return True
        return False

    def _is_own_npm(self, specifier: str) -> bool:
        return any(f"{specifier}/".startswith(f"{name}/") for name in self.packages.npm if name)

    def _python(self, document: Document, block: Piece) -> Found:
        text, imported = _blanked(_PYTHON_NOISE, block.text), set()
        for match in _FROM_IMPORT.finditer(text):
            for offset, name in _listed(match, 2) if self.python.is_own(match[1]) else ():
                imported.add(name)
                yield offset, self.python.missing(f"{match[1]}.{name}")
        aliases = {alias or module: module for module, alias in _IMPORT.findall(text)}
        for match in _DOTTED.finditer(text) if block.language or aliases else ():
            name = f"{aliases.get(match[1], match[1])}{match[2]}"
            if not self.python.is_own(name) or not (missing := self.python.missing(name)):
                continue
            line = text[text.rfind("\n", 0, match.start()) + 1 : match.end() + 9].lstrip()
            is_output = ">>> " in text and not line.startswith((">>>", "..."))
            is_assigned = re.match(r" *=[^=]", text[match.end() : match.end() + 9])
            # Unless it is imported, a package's name is often given to an instance of its client.
            is_imported = f"import {match[1]}" in document.text and not shadows(document, match[1])
            is_package = (
                match[1] in aliases
                or is_imported
                or not (shadows(document, match[1]) or self._project.spells(missing.word))
            )
            if is_package and not is_output and not is_assigned:
                yield match.start(), missing
        yield from self._methods(document, text, imported)

    def _javascript(self, document: Document, block: Piece) -> Found:
        text, imported = _blanked(_NOISE, block.text), set()
        uncommented = _blanked(re.compile(r"(?<!:)//.*"), block.text)
        for match in _JS_IMPORT.finditer(uncommented):
            for offset, name in _listed(match, 1) if self._is_own_npm(match[2]) else ():
                imported.add(name)
                yield offset, self.packages.missing_in_npm(match[2], name)
        for one, other, specifier in _JS_WHOLE.findall(uncommented):
            for match in re.finditer(rf"(?<![\w.]){one or other}\.(\w+)\(", text):
                if not self._project.spells(match[1]):
                    yield match.start(), self.packages.missing_in_npm(specifier, match[1])
        yield from self._methods(document, text, imported)

    def _methods(self, document: Document, text: str, imported: set[str]) -> Found:
        """Calls on a type that the block imports from the project, or on an instance that it makes of one."""
        types = {name: name for name in imported if name[0].isupper()}
        for variable, name in _INSTANCE.findall(text) if types else ():
            if name in imported and len(re.findall(rf"\b{variable} = ", text)) == 1:
                types[variable] = name
        for match in re.finditer(r"(?<![\w.])(\w+)\.(\w+)\(", text):
            if match[1] in types:
                yield match.start(), missing_member(self._project, types[match[1]], match[2])

    def _go(self, document: Document, block: Piece) -> Found:
        for match in re.finditer(r"(?<![\w.])([a-z]\w*)\.([A-Z]\w*)", _blanked(_NOISE, block.text)):
            yield match.start(), self.missing_in_go(document, match[1], match[2])

    def missing_in_go(self, document: Document, package: str, word: str) -> Missing | None:
        if not (missing := self.packages.missing_in_go(package, word)) or shadows(document, package):
            return None
        imports = re.findall(
            rf'^(?:import)?\s*"((?:[\w./-]{{1,200}}/)?{package})(?:/v\d+)?"$', document.text, re.MULTILINE
        )
        imports += re.findall(rf'\b{package} "([\w./-]+)"$', document.text, re.MULTILINE)
        if imports:
            return missing if all(map(self.packages.is_own_go_path, imports)) else None
        is_private = all("internal/" in path for path in self.packages.go[package])
        return None if _GO_STANDARD.fullmatch(package) or is_private or self._project.spells(word) else missing

    def _is_also_module(self, crate: str) -> bool:
        """An example from inside another crate may mean that one's module."""
        return any(self._project.ending_with(f"src/{crate}{ending}") for ending in (".rs", "/mod.rs"))

    def _rust(self, document: Document, block: Piece) -> Found:
        text, imported = _blanked(re.compile(r'"(?:[^"\\]|\\.){0,500}"|//.*'), block.text), set()
        for match in _RUST_PATH.finditer(text):
            if match[1] in self.packages.crates and not self._is_also_module(match[1]):
                for offset, name in _listed(match, 2):
                    before = text[match.start() : offset]
                    if before.count("{") - before.count("}") > 1:
                        continue  # the inner list may be of another crate that this one re-exports
                    imported.add(name)
                    yield offset, self.packages.missing_in_crate(match[1], name)
                    if name[0].isupper() and "{" not in match[2]:
                        break  # what follows a type may come from a trait
            elif match[1] in imported and match[2].isidentifier():
                yield match.start(), missing_member(self._project, match[1], match[2], "::")
