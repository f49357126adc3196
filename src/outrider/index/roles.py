"""What a file is for, told from its path."""

import re
from typing import Literal, NamedTuple

from outrider.base.patterns import lazy
from outrider.index.languages import language_of

Role = Literal["source", "test", "example", "config", "docs", "data", "vendored"]


class File(NamedTuple):
    path: str
    language: str  # "" for text that is not parsed
    role: Role


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNPARSED_SOURCE = _suffixes(
    "asm astro clj cljs cljc cr css cu d dart el elm erl f f90 fish fs gd glsl gql graphql groovy hbs hrl htm html "
    "jinja j2 jl less lisp m ml mli mm nim nix pas pl pm proto ps1 pxd pxi pyx r razor rkt sass scm scss sol sql "
    "svelte sv tcl tf v vb vhd vim vue erb ejs twig"
)
_CONFIG = _suffixes(
    "cabal cfg cmake conf config csproj env gemspec gradle ini json json5 jsonc mk mod plist properties props sln "
    "toml xml yaml yml zon example sample template"
)
_DOCS = _suffixes("adoc markdown md mdx org rdoc rst tex txt")
_VENDORED = lazy(
    r"(^|/)(_?vendor(ed)?|node_modules|third[_-]?party|bower_components|site-packages|c?extern|pods)/"
    r"|[.-]lock(\.json|\.yaml)?$|(^|/)(go\.sum|npm-shrinkwrap\.json|package\.resolved)$",
    re.IGNORECASE,
)
_TEST = lazy(
    r"(?i:(^|/)(tests|__tests__|__mocks__|__snapshots__|test_?data|e2e|\w+[_.-]tests?|tests?[_-]e2e)/"
    r"|(^|/)(src/test|[^/]+/[^/]+/(.+/)?test)/|^(test|testing|specs?)/"
    r"|(^|/)(test[_-][^/]*\.(py|c|cc|cpp|rb|lua)|conftest\.py|tests\.(py|rs))$"
    r"|[._-](test|spec)\.\w+$|_tests\.\w+$|\.bats$)"
    r"|^tests?\.\w+$|(^|/)test[_-][^/]*\.(sh|[cm]?[jt]sx?)$|^[^/]+/test/.*\.[cm]?[jt]sx?$"
    r"|[a-z0-9]Tests?\.(java|kt|scala|cs|php|swift)$"
)
_TEST_SUPPORT = lazy(r"(^|/)(__fixtures__|testutils?)/|\.snap$")  # also in a folder named like borrowed code
_EXAMPLE = lazy(
    r"(^|/)_*(examples|samples|demos|benchmarks?|benches|tutorials|galleries|docs?_src)_*/"
    r"|(^|/)_+(example|sample|demo)_*/"
    r"|^(example|sample|demo|bench|docs?|documentation[\w-]*|website|www)/",
    re.IGNORECASE,
)
_PACKAGE = lazy(r"(^|/)src/\w*[mM]ain/(java|kotlin|scala|groovy)/.*")  # its folders spell a name: `org.shop.samples`
_CONFIG_NAME = lazy(
    r"(dockerfile|makefile|gemfile|rakefile|procfile|justfile|cmakelists\.txt|requirements[\w.-]*\.txt|setup\.py"
    r"|[\w.-]+\.config\.[cm]?[jt]s|[\w.-]+\.gradle\.kts|\.[\w.-]+)",
    re.IGNORECASE,
)
_DOCS_NAME = lazy(r"readme|changelog|changes|license|copying|authors|notice|contributing|news", re.IGNORECASE)


def role(path: str) -> Role:
    """The one place that says what is a test, for search, researchers and the gate alike."""
    return role_of(path, language_of(path))


def role_of(path: str, language: str) -> Role:
    name = path.rpartition("/")[2]
    suffix = name.rpartition(".")[2].lower() if "." in name else ""
    if _TEST_SUPPORT.search(path):
        return "test"
    if _VENDORED.search(path):
        return "vendored"
    if _TEST.search(path):
        return "test"
    if _CONFIG_NAME.fullmatch(name):
        return "config"
    if language or suffix in _UNPARSED_SOURCE:
        return "example" if _EXAMPLE.search(_PACKAGE.sub("/", path)) else "source"
    if suffix in _CONFIG:
        return "config"
    return "docs" if suffix in _DOCS or _DOCS_NAME.fullmatch(name) else "data"
