"""Documented commands that cannot run: the task, script, module or subcommand is not there."""

import re
from collections.abc import Iterator
from functools import cache

from outrider.index.imports.paths import folder_of, folders_above, name_of
from outrider.index.locations import Location
from outrider.researchers.rules import Rule
from outrider.researchers.spec_vs_code import flags
from outrider.researchers.spec_vs_code.documents import (
    ILLUSTRATIVE,
    PLACEHOLDER,
    is_about_checkout,
    is_current,
    sentence,
)
from outrider.researchers.spec_vs_code.markup import Document
from outrider.researchers.spec_vs_code.misses import Miss
from outrider.researchers.spec_vs_code.paths import is_made_in, missing_places, resolve
from outrider.researchers.spec_vs_code.programs import Program, of_families, programs
from outrider.researchers.spec_vs_code.project import Project, nearest
from outrider.researchers.spec_vs_code.python_names import PythonNames
from outrider.researchers.spec_vs_code.shell import Invocation, invocations
from outrider.researchers.spec_vs_code.tasks import ANY, Task, tasks

MISSING_COMMAND = Rule(
    "doc-missing-command",
    "operability",
    0.7,
    "users and contributors who copy commands from the documentation",
    "The documented command fails for whoever tries it.",
    "Run the documented commands in CI, or check that each names a task, script or subcommand that exists.",
)

_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|bash|sh")
_SCRIPT = re.compile(r"[\w.][\w./-]*\.(py|sh|[cm]?[jt]s)|\./scripts?/[\w-]+")
_GO_TARGET = re.compile(r"\.|\./\w[\w./-]*|[\w/-]+\.go")
_LINES_IN_MIND = 25  # how far back a `cd` or a clone still holds
_READERS_OWN = re.compile(r"(script|app|main|index|server|example|test|hello|file|program|manage|client|agent)\.\w+")


class Commands:
    def __init__(self, project: Project) -> None:
        self._project, self._python = project, PythonNames(project)
        self._programs = programs(project)
        self._program_at = cache(self._read_program)
        self._of_family = cache(lambda family: of_families(project, family))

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
            yield from self._own(document, call, program, rest)
        elif first == "cargo" and rest[:1] == ["run"] and "--" in rest and "--example" not in rest:
            if is_about_checkout(document, call.piece) and not document.path.startswith("examples/"):
                yield from self._own(document, call, self._of_family("rust"), rest[rest.index("--") + 1 :], False)
        elif first.startswith("python") and rest[:1] == ["-m"] and rest[1:]:
            yield from self._module(document, call, rest[1], rest[2:])
        elif first == "go" and rest[1:] and rest[0] in ("run", "build", "install"):
            for at in [at for at, each in enumerate(rest) if _GO_TARGET.fullmatch(each) and rest[at - 1] != "-o"][:1]:
                yield from self._script(document, call, rest[at], rest[at + 1 :] if rest[0] == "run" else [])
        else:
            path, *arguments = rest if rest and _INTERPRETER.fullmatch(first) else call.words
            if _SCRIPT.fullmatch(path) and (path != first or path.startswith(("./", "scripts/"))):
                yield from self._script(document, call, path, arguments)

    def _module(self, document: Document, call: Invocation, name: str, arguments: list[str]) -> Iterator[Miss]:
        missing = self._python.missing(name, modules_only=True)
        if missing and not PLACEHOLDER.search(name):
            miss = _miss(document, call, name, "module", f"There is no module `{missing.name}`.", missing.instead)
            yield miss._replace(word=missing.word)
        elif self._python.is_own(name):
            yield from self._own(document, call, self._of_family("python"), arguments, name in self._programs)

    def _folders(self, document: Document, call: Invocation) -> list[str]:
        """Where the block's `cd` may lead; nowhere if that is outside the repository."""
        steps = call.folder
        if steps.partition("/")[0].lower() in self._project.names or "git clone" in call.piece.text:
            steps = steps if self._project.exists(resolve("", steps) or "") else steps.partition("/")[2]
        # Where a site keeps a page says nothing of where its commands are run.
        found = (resolve(base, steps) for base in ([""] if document.on_site else folders_above(document.path)))
        return [each for each in found if each is not None and each in self._project.folders]

    def _is_here(self, document: Document, call: Invocation) -> bool:
        """Whether it is run in this repository, and not in another clone or a folder that the reader made."""
        lines = document.text.split("\n", call.start)[max(0, call.start - _LINES_IN_MIND) : call.start]
        cloned = re.findall(r"git clone [^\n]{0,200}?/([\w.-]+?)(?:\.git)?(?:\s|$)", "\n".join(lines))[-1:]
        entered = re.findall(r"(?m)^[ $]*cd ([\w.-]+)", "\n".join(lines))[-1:]
        is_known = all(
            each.lower() in self._project.names or each.startswith(".") or self._project.named(each)
            for each in entered or cloned
        )
        # A document at the root that clones something clones this repository, whatever it is called here.
        if not (is_known or (cloned and "/" not in document.path)) or not self._folders(document, call):
            return False
        return bool(cloned) or is_about_checkout(document, call.piece)

    def _task(self, document: Document, call: Invocation, task: Task) -> Iterator[Miss]:
        having = [folder for folder, names in task.offered.items() if task.name in names]
        above = {each for folder in self._folders(document, call) for each in (folder, *folders_above(folder))}
        near = above & set(task.offered)
        if not (near or (task.offered and task.is_elsewhere)) or any(ANY in task.offered[each] for each in near):
            return
        # The prose may have sent the reader to another folder.
        is_named = any(re.search(rf"(cd |[`/]){re.escape(name_of(each))}\b", document.text) for each in having if each)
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

    def _script(self, document: Document, call: Invocation, path: str, arguments: list[str]) -> Iterator[Miss]:
        project = self._project
        places = tuple(
            found for folder in self._folders(document, call) if (found := resolve(folder, path)) is not None
        )
        if present := [each for each in places if project.exists(each)]:
            if arguments and self._is_here(document, call):
                yield from self._own(document, call, self._program_at(present[0]), arguments, False)
            return
        if not places or not missing_places(project, document, path) or PLACEHOLDER.search(path):
            return
        if is_made_in(document, path) or not self._is_here(document, call):
            return
        place = next((each for each in places if folder_of(each) in project.folders), "")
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
        yield miss._replace(paths=tuple(sorted(places, key=lambda each: each != place)), needs_history=is_doubtful)

    def _read_program(self, path: str) -> Program:
        project = self._project
        if path in project.folders or path.endswith(".go"):
            folder = path if path in project.folders else folder_of(path)
            own = [file for file in project.index.files if file.endswith(".go") and folder_of(file) == folder]
            return Program(project, own + [source for source in project.sources if source.endswith(".go")])
        if path not in project.index.files:
            return Program(project, [])
        if project.index.db.execute("SELECT 1 FROM links WHERE path = ?", (path,)).fetchone():
            if project.index.files[path].role == "source":  # its parser may be in what it imports
                return self._of_family(project.family(path))
            return Program(
                project,
                [path, *(source for source in project.sources if project.family(source) == project.family(path))],
            )
        return Program(project, [path])

    def _own(
        self, document: Document, call: Invocation, program: Program, arguments: list[str], is_main: bool = True
    ) -> Iterator[Miss]:
        name = arguments[0] if arguments else ""
        is_word = is_main and re.fullmatch(r"[a-z]{2,}(-[a-z]+)*", name)
        if not is_word or not program.has_subcommands or program.has_subcommand(name):
            yield from flags.check_given(document, call, program, arguments)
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
            is_doubtful = program.delegates or flags.is_about_extensions(document, call.piece)
            yield miss._replace(word=name, needs_history=is_doubtful)


def _miss(document: Document, call: Invocation, name: str, kind: str, detail: str, instead: str) -> Miss:
    title = f"runs the {kind} `{name}`, which does not exist"
    return Miss(MISSING_COMMAND, name, Location(document.path, call.start), title, detail, instead)
