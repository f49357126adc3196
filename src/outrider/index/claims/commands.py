"""Documented commands that cannot run: the task, script, module or subcommand is not there."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from outrider.index.claims.documents import (
    ILLUSTRATIVE,
    PLACEHOLDER,
    any_word,
    is_about_checkout,
    is_current,
    sentence,
)
from outrider.index.claims.markup import Document
from outrider.index.claims.misses import MISSING_COMMAND, Miss
from outrider.index.claims.paths import is_made_in, missing_places, resolve
from outrider.index.claims.programs import Program, programs
from outrider.index.claims.project import Project, nearest
from outrider.index.claims.python_names import PythonNames
from outrider.index.claims.shell import Invocation, invocations
from outrider.index.claims.tasks import ANY, Task, tasks
from outrider.index.imports.paths import folder_of, folders_above, name_of
from outrider.index.locations import Location

_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|bash|sh")
_SCRIPT = re.compile(r"[\w.][\w./-]*\.(py|sh|[cm]?[jt]s)|\./scripts?/[\w-]+")
_GO_TARGET = re.compile(r"\.|\./\w[\w./-]*|[\w/-]+\.go")
_EXTENSIONS = any_word(r"plug-?ins?|extensions?|third-party|integrations?|conftest")
_MAKING_A_MAKEFILE = ("configure", "configure.ac", "Makefile.am", "Makefile.in", "Makefile.PL", "CMakeLists.txt")
_LINES_IN_MIND = 25  # how far back a `cd` or a clone still holds
_READERS_OWN = re.compile(r"(script|app|main|index|server|example|test|hello|file|program|manage|client|agent)\.\w+")


class Commands:
    def __init__(self, project: Project, is_strict: bool = False) -> None:
        """With `is_strict` flags are checked too, and a task is missing even where no file defines any."""
        self._project, self._python, self._is_strict = project, PythonNames(project), is_strict
        self._programs = programs(project)

    def check(self, project: Project, document: Document) -> Iterator[Miss]:
        for call in invocations(document):
            found = (miss for miss in self._check(document, call) if is_current(call.piece))
            yield from (miss._replace(program=call.words[0] if miss.word else "") for miss in found)

    def _check(self, document: Document, call: Invocation) -> Iterator[Miss]:
        first, *rest = call.words
        # The documents of a task runner show the tasks of its users.
        for task in () if first in self._programs else tasks(self._project, call.words):
            yield from self._task(document, call, task)
        if program := self._programs.get(name_of(first) if first.startswith(("./", "target/")) else first):
            yield from self._subcommand(document, call, program, rest)
            yield from _flags(document, call, program, rest) if self._is_strict else ()
        elif first.startswith("python") and rest[:1] == ["-m"] and rest[1:]:
            yield from self._module(document, call, rest[1], rest[2:])
        elif first == "go" and rest[1:] and rest[0] in ("run", "build", "install"):
            targets = [word for before, word in pairwise(rest) if _GO_TARGET.fullmatch(word) and before != "-o"]
            if targets:
                yield from self._script(document, call, targets[0])
        else:
            path = rest[0] if rest and _INTERPRETER.fullmatch(first) else first
            if _SCRIPT.fullmatch(path) and (path != first or path.startswith(("./", "scripts/"))):
                yield from self._script(document, call, path)

    def _module(self, document: Document, call: Invocation, name: str, arguments: list[str]) -> Iterator[Miss]:
        missing = self._python.missing(name, modules_only=True)
        if missing and not PLACEHOLDER.search(name):
            miss = _miss(document, call, name, "module", f"There is no module `{missing.name}`.", missing.instead)
            yield miss._replace(word=missing.word)
        elif self._python.is_own(name) and name in self._programs:
            yield from self._subcommand(document, call, self._programs[name], arguments)

    def _folders(self, document: Document, call: Invocation) -> list[str]:
        """Where the block's `cd` may lead; nowhere if that is outside the repository."""
        steps = call.folder
        if steps.partition("/")[0].lower() in self._project.names or "git clone" in call.piece.text:
            steps = steps if self._project.exists(resolve("", steps) or "") else steps.partition("/")[2]
        # Where a site keeps a page says nothing of where its commands are run.
        found = (resolve(base, steps) for base in ([""] if document.on_site else folders_above(document.path)))
        return [folder for folder in found if folder is not None and folder in self._project.folders]

    def _is_here(self, document: Document, call: Invocation) -> bool:
        """Whether it is run in this repository, and not in another clone or a folder that the reader made."""
        lines = document.text.split("\n", call.start)[max(0, call.start - _LINES_IN_MIND) : call.start]
        cloned = re.findall(r"git clone [^\n]{0,200}?/([\w.-]+?)(?:\.git)?(?:\s|$)", "\n".join(lines))[-1:]
        entered = re.findall(r"(?m)^[ $]*cd ([\w.-]+)", "\n".join(lines))[-1:]
        is_known = all(
            name.lower() in self._project.names or name.startswith(".") or self._project.named(name)
            for name in entered or cloned
        )
        # A document at the root that clones something clones this repository, whatever it is called here.
        if not (is_known or (cloned and "/" not in document.path)) or not self._folders(document, call):
            return False
        return bool(cloned) or is_about_checkout(document, call.piece)

    def _task(self, document: Document, call: Invocation, task: Task) -> Iterator[Miss]:
        having = [folder for folder, names in task.offered.items() if task.name in names]
        above = {outer for folder in self._folders(document, call) for outer in (folder, *folders_above(folder))}
        near = above & set(task.offered)
        has_none = self._is_strict and not task.offered and not any(map(self._project.named, _MAKING_A_MAKEFILE))
        is_known = near or has_none or (task.offered and task.is_elsewhere)
        if not is_known or any(ANY in task.offered[folder] for folder in near):
            return
        # The prose may have sent the reader to another folder.
        is_named = any(
            re.search(rf"(cd |[`/]){re.escape(name_of(folder))}\b", document.text) for folder in having if folder
        )
        if having and (task.is_elsewhere or is_named or not near.isdisjoint(having)):
            return
        is_defined_here = re.search(rf"(?m)(\"|^){re.escape(task.name)}\"?:(\s|$)", document.text)
        is_prose = not call.piece.language and len(call.words) > 3 and task.kind in ("make target", "just recipe")
        if is_defined_here or is_prose or PLACEHOLDER.search(task.name) or not self._is_here(document, call):
            return
        if "\n" in call.piece.text or not ILLUSTRATIVE.search(sentence(call.piece)):
            known = (name for folder in near or task.offered for name in task.offered[folder])
            detail = "Only another folder has it." if having else ""
            miss = _miss(document, call, task.name, task.kind, detail, nearest(task.name, known))
            yield miss._replace(word=task.name)

    def _script(self, document: Document, call: Invocation, path: str) -> Iterator[Miss]:
        project = self._project
        places = tuple(
            found for folder in self._folders(document, call) if (found := resolve(folder, path)) is not None
        )
        if any(map(project.exists, places)):
            return
        if not places or not missing_places(project, document, path) or PLACEHOLDER.search(path):
            return
        if is_made_in(document, path) or not self._is_here(document, call):
            return
        place = next((candidate for candidate in places if folder_of(candidate) in project.folders), "")
        is_bare = "/" not in path.removeprefix("./")
        shows_code = any(
            piece.language in ("python", "py", "js", "javascript", "go", "ts", "typescript")
            for piece in document.blocks
        )
        has_stock_name = bool(_READERS_OWN.fullmatch(name_of(path)))
        if is_bare and ((has_stock_name and shows_code) or "install" in path):
            return
        is_anchored = place or re.match(r"(\./)?(scripts|cmd|tools)/", path)
        is_doubtful = (is_bare and (shows_code or has_stock_name)) or not is_anchored
        miss = _miss(document, call, path, "file", "", project.likely_meant(place or places[0]))
        yield miss._replace(
            paths=tuple(sorted(places, key=lambda candidate: candidate != place)), needs_history=is_doubtful
        )

    def _subcommand(
        self, document: Document, call: Invocation, program: Program, arguments: list[str]
    ) -> Iterator[Miss]:
        name = arguments[0] if arguments else ""
        if (
            not re.fullmatch(r"[a-z]{2,}(-[a-z]+)*", name)
            or not program.has_subcommands
            or program.has_subcommand(name)
        ):
            return
        # Without a language, a line that begins with the program's name may be prose or output.
        is_prose = not call.piece.language and arguments[2:] and not re.search(r"\$ | -|[./]\w", call.piece.text)
        is_made_up = (
            PLACEHOLDER.search(name)
            or name.endswith("command")
            or re.search(rf"def {name}\(|\([\"']{name}[\"']", document.text)
        )
        is_illustration = not call.piece.language and ILLUSTRATIVE.search(sentence(call.piece))
        if not (is_prose or is_made_up or is_illustration):
            detail = "The program has subcommands, and no source declares this one."
            miss = _miss(document, call, f"{call.words[0]} {name}", "subcommand", detail, "")
            around = (document.path, call.piece.context, *call.piece.headings)
            is_doubtful = program.delegates or any(map(_EXTENSIONS.search, around))
            yield miss._replace(word=name, needs_history=is_doubtful)


def _flags(document: Document, call: Invocation, program: Program, arguments: list[str]) -> Iterator[Miss]:
    for argument in takewhile(lambda word: word != "--", arguments):
        flag = argument.partition("=")[0]
        if re.fullmatch(r"--[a-z][a-z-]+", flag) and not PLACEHOLDER.search(flag) and not program.has_flag(flag):
            title = f"gives `{call.words[0]}` the flag `{flag}`, which no source declares"
            around = (document.path, *call.piece.headings)
            is_doubtful = program.takes_unknown_flags or any(map(_EXTENSIONS.search, around))
            yield Miss(MISSING_COMMAND, flag, Location(document.path, call.start), title, "", needs_history=is_doubtful)


def _miss(document: Document, call: Invocation, name: str, kind: str, detail: str, instead: str) -> Miss:
    title = f"runs the {kind} `{name}`, which does not exist"
    return Miss(MISSING_COMMAND, name, Location(document.path, call.start), title, detail, instead)
