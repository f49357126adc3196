"""The names that npm, make, just and cargo can run here."""

import re
from typing import Any, NamedTuple

from outrider.index.claims.project import Project
from outrider.index.imports.paths import child, folder_of, name_of, stem_of
from outrider.index.imports.project import as_table, as_text

ANY = "*"  # among the names if they cannot all be known
_MAKE_RULE = re.compile(r"^([^\s:=#][^:=#\n]*):(?!:?=)", re.MULTILINE)
_JUST_RECIPE = re.compile(r"^(?:alias +|mod\?? +|@)?([\w-]+)", re.MULTILINE)
_INCLUDE = re.compile(r"^(?:-?include|import\??) +['\"]?([^\n'\"]+)", re.MULTILINE)
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")


class Task(NamedTuple):
    name: str
    kind: str  # for a message
    offered: dict[str, set[str]]  # by the folder of each file that defines such tasks
    is_elsewhere: bool = False  # an option picks the folder


def tasks(project: Project, words: list[str]) -> list[Task]:
    """What this command asks a task runner for."""
    program, *arguments = words[: words.index("--", 1)] if "--" in words[1:] else words
    if program in _PACKAGE_MANAGERS:
        return _scripts(project, program, arguments)
    if program in ("make", "just") and not any(
        re.match(r"-[CfdI]|--\w*(file|dir)", argument) for argument in arguments
    ):
        names = [argument for argument in arguments if re.fullmatch(r"[a-z][\w-]*", argument)]
        if program == "just":
            return [
                Task(name, "just recipe", _recipes(project, _JUST_RECIPE, "justfile", "Justfile", ".justfile"))
                for name in names[:1]
            ]
        offered = _recipes(project, _MAKE_RULE, "Makefile", "makefile", "GNUmakefile")
        return [Task(name, "make target", offered) for name in names if "CMakeLists.txt" not in project.paths]
    if program == "cargo" and arguments[:1] != ["install"] and arguments[:1] != ["new"]:
        named = re.findall(r" --(bin|example)[ =]([\w-]+)(?= |$)", " ".join(words))
        return [Task(name, f"Cargo {kind}", cargo_targets(project, kind), True) for kind, name in named]
    return []


def _scripts(project: Project, program: str, arguments: list[str]) -> list[Task]:
    line = " ".join(arguments)
    selector = (
        r"(?:^| )(?:--filter|-F|--workspace|-w|--prefix|--cwd|--dir|-C|workspace)[ =]\S+|(?:^| )(?:-r|--workspaces)\b"
    )
    plain = [word for word in re.sub(selector, "", line).split() if not word.startswith("-")]
    if plain[:1] in (["run"], ["run-script"]):
        plain = plain[1:]
    elif program == "bun" or not plain or not (plain[0] == "test" or (program != "npm" and ":" in plain[0])):
        return []
    if not plain or not re.fullmatch(r"[a-z][\w:-]*", plain[0]) or "--if-present" in arguments:
        return []
    offered = {}
    for folder, manifest in project.manifests("package.json").items():
        offered[folder] = set(as_table(manifest, "scripts")) if manifest else {ANY}
        if program != "npm":  # these also run the programs of dependencies
            offered[folder] |= {
                "tsc",
                *map(name_of, as_table(manifest, "devDependencies") | as_table(manifest, "dependencies")),
            }
    return [Task(plain[0], "package.json script", offered, bool(re.search(selector, line)))]


def _recipes(project: Project, rule: re.Pattern[str], *file_names: str) -> dict[str, set[str]]:
    offered = {}
    for path in (path for name in file_names for path in project.named(name)):
        texts = [project.read(path)]
        texts += [project.read(child(folder_of(path), included.strip())) for included in _INCLUDE.findall(texts[0])]
        names = {name for text in texts for targets in rule.findall(text) for name in targets.split()}
        is_open = not all(texts) or any(re.search(r"%$|^\$[({]\w+[)}]$|^\.DEFAULT$", name) for name in names)
        offered[folder_of(path)] = names | {ANY} if is_open else names
    return offered


def cargo_targets(project: Project, kind: str) -> dict[str, set[str]]:
    offered = {}
    for folder, manifest in project.manifests("Cargo.toml").items():
        listed: Any = manifest.get(kind)
        names = {as_text(as_table(target).get("name")) for target in listed} if isinstance(listed, list) else set()
        home = child(folder, "src/bin" if kind == "bin" else "examples")
        names |= {stem_of(path) for path in project.paths if path.startswith(home) and folder_of(path) == home}
        if kind == "bin" and child(folder, "src/main.rs") in project.paths:
            names.add(as_text(as_table(manifest, "package").get("name")))
        offered[folder] = names - {""} if manifest else {ANY}
    return offered
