"""The tests in a file, as each language's runners collect them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from outrider.index.syntax import FUNCTIONS, Tree, ancestors, enclosing, field, parts, text
from outrider.researchers.quality_resilience import nodes
from outrider.researchers.quality_resilience.nodes import COMMENTS, Call

TRUSTING_MAINTAINERS = "maintainers who trust a green test run"  # whom a faulty test misleads
_SAMPLES = re.compile(
    r"(^|/)(test_?data|_*fixtures?_*|\w*examples?\w*|samples?|templates?|\w+_apps|__mocks__)/"
    r"|/(ui|pass|fail|compile[_-]\w+)/[^/]*\.rs$"  # only compiled, by trybuild and its like
)
_PYTHON_FILE = re.compile(r"(^|/)(test[^/]*|[^/]*_tests?)\.py$")
_SPECIMEN = re.compile("Sample|Dummy|Fake")  # input for the tests of a test runner
_JS_TEST = re.compile(r"f?(it|test|specify)(\.(only|concurrent|serial|sequential|each))*")
_JS_SUITE = re.compile(r"[xf]?(describe|context|suite)\b|test\.describe\b")
_NOT_RUN = re.compile(r"\bskip\b(?!_)|xfail|expectedFailure|abstractmethod|\[ignore|should_panic|bench", re.IGNORECASE)
_SKIPS = re.compile(r"(raise )?[\w.]*\b(skip|skipTest|SkipTest|Skip|Skipf|SkipNow|xfail)\(")


@dataclass
class Case:
    tree: Tree
    name: str
    node: Node  # the definition, or JavaScript's call of `it`
    function: Node

    @cached_property
    def statements(self) -> list[Node]:
        return nodes.statements(field(self.function, "body"))

    @cached_property
    def source(self) -> str:
        return text(self.function)

    @cached_property
    def _syntax(self) -> list[Node]:
        return self.tree.find(*nodes.CALLS, "assert_statement", within=self.function)

    @cached_property
    def calls(self) -> list[Call]:
        return [Call.at(node) for node in self._syntax if node.type != "assert_statement"]

    @cached_property
    def asserts(self) -> list[Node]:
        """Python's statements."""
        return [node for node in self._syntax if node.type == "assert_statement"]

    @cached_property
    def suites(self) -> list[Call]:
        """JavaScript's `describe` blocks around it, innermost first."""
        if self.tree.family != "javascript":
            return []
        outer = (Call.at(ancestor) for ancestor in ancestors(self.node) if ancestor.type == "call_expression")
        return [call for call in outer if _JS_SUITE.match(text(field(call.node, "function"))) and call.arguments]

    @cached_property
    def intent(self) -> str:
        """What its name, docstring and comments say, as words."""
        remarks = [*nodes.preamble(self.node), *self.tree.find(*COMMENTS, within=self.function)]
        said = [nodes.docstring(self.function), *(remark for remark in remarks if remark.type in COMMENTS)]
        return nodes.words(" ".join([self.name, *map(text, said)]))

    @property
    def label(self) -> str:
        if self.tree.family != "javascript":
            return nodes.label(self.tree, self.node)
        titles = [text(call.arguments[0]).strip("'\"`") for call in self.suites[:1]]
        return f'"{" > ".join([*titles, self.name])[-110:]}" in {self.tree.path}'

    @property
    def is_skipped(self) -> bool:
        """Also if it is expected to fail, or only measures."""
        owner = enclosing(self.node, *nodes.CLASSES)
        return bool(
            _NOT_RUN.search(nodes.marks(self.node) + (nodes.marks(owner) if owner else ""))
            or any(call.name == "skip" or call.name.startswith("x") for call in self.suites)
            or ("kip" in self.source and any(_SKIPS.match(text(statement)) for statement in self.statements))
        )

    @property
    def is_named_again(self) -> bool:
        """Whether its own file may call it, and so look at what it returns."""
        return len(re.findall(rf"\b{re.escape(self.name)}\b", text(self.tree.root))) > 1


def may_hold_cases(path: str) -> bool:
    return not _SAMPLES.search(path) and (not path.endswith(".py") or bool(_PYTHON_FILE.search(path)))


def cases_in(tree: Tree) -> Iterator[Case]:
    if not may_hold_cases(tree.path):
        return
    if tree.family == "javascript":
        found = _javascript(tree)
    else:
        named = {"python": _python, "go": _go, "rust": _rust}[tree.family](tree)
        found = (Case(tree, nodes.name_of(node), node, node) for node in named)
    yield from (case for case in found if not case.node.has_error)


def members(block: Node | None) -> list[Node]:
    """The functions and classes that a Python module or class body defines unconditionally."""
    plain = (field(node, "definition") or node for node in parts(block))
    return [node for node in plain if node.type in ("function_definition", "class_definition")]


def _python(tree: Tree) -> Iterator[Node]:
    pending = members(tree.root)[::-1]
    while pending:
        name = nodes.name_of(member := pending.pop())
        if member.type == "function_definition":
            if name.startswith("test") and not re.search(r"fixture|property|route|command|\.task", nodes.marks(member)):
                yield member
        elif re.search("Test|Case|Mixin", name + text(field(member, "superclasses"))) and not _SPECIMEN.match(name):
            pending += members(field(member, "body"))[::-1]


def _go(tree: Tree) -> Iterator[Node]:
    for node in parts(tree.root) if tree.path.endswith("_test.go") else ():
        is_test = node.type == "function_declaration" and "testing.T" in text(field(node, "parameters"))
        if is_test and re.match(r"Test(?![a-z])", nodes.name_of(node)):
            yield node


def _rust(tree: Tree) -> Iterator[Node]:
    if nodes.has(tree, re.compile(r"test[\](]")):
        yield from (node for node in tree.find("function_item") if re.search(r"#\[(\w+::)*test\b", nodes.marks(node)))


def _javascript(tree: Tree) -> Iterator[Case]:
    for node in tree.find("call_expression"):
        callee = field(node, "function")
        if callee and callee.type == "call_expression":  # it.each(table)(title, body)
            callee = field(callee, "function")
        if callee and callee.end_byte - callee.start_byte < 40 and _JS_TEST.fullmatch(text(callee)):
            arguments = Call.at(node).arguments
            body = next((argument for argument in arguments[1:] if argument.type in FUNCTIONS), None)
            has_options = any(
                argument.type == "object" and re.search("skip|todo|fails", text(argument)) for argument in arguments
            )
            if body and arguments[0].type in nodes.STRINGS and not has_options:
                yield Case(tree, text(arguments[0])[1:-1], node, body)


def is_script(tree: Tree, cases: list[Case]) -> bool:
    """Whether the file runs its own tests, and so may look at what they return or print."""
    return "__main__" in text(tree.root) and any(case.is_named_again for case in cases)
