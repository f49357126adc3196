"""The repository's own command-line programs, and the subcommands that their code declares."""

import re
from collections.abc import Callable
from functools import cache, cached_property

from outrider.index.claims.project import Project, is_under
from outrider.index.claims.tasks import cargo_targets
from outrider.index.imports.paths import folder_of, name_of
from outrider.index.imports.project import as_table, as_text
from outrider.index.words import parts

_BUILT_IN = frozenset({"help", "version", "completion", "install-completion", "show-completion"})
# Parsers that make commands from fields, parameters or keys.
_DERIVING = re.compile(
    r"\b(?:typer|clap|structopt|argh|gumdrop|bpaf|kong|go-arg|yargs|minimist|meow|mri|oclif|citty|parseArgs|Subcommand"
    r"|cyclopts|docopt|absl)\b|derive\([^()]*\b(?:Parser|Args)\b|@\w+\.(?:command|callback)\((?![^@]{0,200}@click)"
)
_DERIVING_ANYWHERE = re.compile(
    r"(?:import|from) (?:fire|tyro|jsonargparse|simple_parsing)\b|cli_parse_args|[\"'`]--(?:\$?\{|%s|[\"'] *\+)"
)
_HINTS = ("argparse", "optparse", "click", "argv", "args", "flag", "command", "typer", "clap", "fire", "yargs", "tyro")
_PARSING = re.compile(
    r"fire\.Fire|tyro|"
    r"argparse|optparse|click|commander|argv|os\.Args|env::args|\"flag\"|pflag|cobra|go-flags|urfave|getopts|lexopt|\bcac\b"
)
_DELEGATING = re.compile(r"\b(?:sys|process)\.argv(?:\[1:\])? = |\bos\.exec[lv]|\brunpy\.")
_PASSING_FLAGS_ON = re.compile(
    r"trailing_var_arg|allow_hyphen_values|REMAINDER|parse_known_args|ignore_unknown_options|allowUnknownOption"
    r"|DisableFlagParsing"
)
_SUBCOMMANDS = re.compile(
    r"add_subparsers|@\w+\.group\b|click\.Group|\.add_command\(|\.command\(|AddCommand\(|Subcommand\b|\.subcommand\(|NewFlagSet"
    r"|switch (?:os\.Args\[1\]|flag\.Arg\(0\))"
)
_DEFAULT_COMMAND = re.compile(
    r"DefaultGroup|isDefault|ArbitraryArgs|external_subcommand|\.command\(['\"](?:\$0|\*)|Option<\w*Command\w*>"
)


class Program:
    def __init__(self, project: Project, files: list[str]) -> None:
        self._project, self._files = project, files
        self.has_subcommand: Callable[[str], bool] = cache(self._has_subcommand)

    @cached_property
    def _parsers(self) -> list[str]:
        """The files that deal with the command line."""
        # The index narrows the search, unless there are only a few files.
        near = {path for hint in _HINTS for path in self._project.holding(hint)} if self._files[20:] else self._files
        matches = self._project.matches
        return [path for path in self._files if path in near and (matches(path, _PARSING) or matches(path, _DERIVING))]

    def _matching(self, pattern: re.Pattern[str]) -> list[str]:
        return [path for path in self._parsers if self._project.matches(path, pattern)]

    @cached_property
    def _deriving(self) -> list[str]:
        return self._files if self._matching(_DERIVING_ANYWHERE) else self._matching(_DERIVING)

    @cached_property
    def has_subcommands(self) -> bool:
        return bool(self._matching(_SUBCOMMANDS)) and not self._matching(_DEFAULT_COMMAND)

    @cached_property
    def delegates(self) -> bool:
        """Whether it hands its command line to another package, which may know more than it does."""
        return bool(self._matching(_DELEGATING))

    @cached_property
    def takes_unknown_flags(self) -> bool:
        return self.delegates or bool(self._matching(_PASSING_FLAGS_ON))

    def _has_subcommand(self, name: str) -> bool:
        quoted = rf"[\"'`|]{name}[\"'`|]|(?:Use: *|ommand\(\s*|usage: *)[\"'`]{name} "
        defined = (
            rf"(?:def (?:cmd_|do_)?|^[ \t]*)(?i:{'[_-]?'.join(parts(name))})(?:_(?:cmd|command|group|grp))?_? *[({{,]"
        )
        if name in _BUILT_IN or any(re.search(rf"/commands?/{name}[./]", f"/{path}") for path in self._files):
            return True
        tables = [path for path in self._files if name_of(path) in ("command.py", "commands.py")]
        return self._has(name, quoted, self._files) or self._has(name, defined, self._parsers + self._deriving + tables)

    def has_flag(self, flag: str) -> bool:
        """A parser may make it from a field or a parameter, and may add its opposite."""
        name = flag.removeprefix("--").removeprefix("no-")
        spelled = rf"(?i)(?<![a-z]){'[_-]?'.join(name.split('-'))}(?![a-z])"
        return name in _BUILT_IN or self._has(name, spelled, self._files)

    def _has(self, name: str, pattern: str, among: list[str]) -> bool:
        near = set(self._project.holding(" ".join(parts(name)))) | set(self._project.holding("".join(parts(name))))
        return any(re.search(pattern, self._project.code(path), re.MULTILINE) for path in among if path in near)


def programs(project: Project) -> dict[str, Program]:
    """By the name that each is installed under. Programs may share code, so each has all sources of its language."""
    names: dict[str, set[str]] = {}
    for family, name in _entry_points(project):
        names.setdefault(name, set()).add(family)
    made = {key: _of_families(project, *key) for key in {tuple(sorted(families)) for families in names.values()}}
    return {name: made[tuple(sorted(families))] for name, families in names.items() if name}


def _of_families(project: Project, *families: str) -> Program:
    return Program(project, [path for path in project.sources if project.family(path) in families])


def _entry_points(project: Project) -> list[tuple[str, str]]:
    found = [("rust", name) for names in cargo_targets(project, "bin").values() for name in names]
    for manifest in project.manifests("pyproject.toml").values():
        scripts = as_table(manifest, "project", "scripts") | as_table(manifest, "tool", "poetry", "scripts")
        found += [("python", name) for name in scripts]
    for path in (*project.named("setup.py"), *project.named("setup.cfg")):
        scripts_text = project.read(path).partition("console_scripts")[2][:2000]
        found += [("python", name) for name in re.findall(r"([\w-]+) ?= ?[\w.]+:\w+", scripts_text)]
    for manifest in project.manifests("package.json").values():
        own = [name_of(as_text(manifest.get("name")))] if as_text(manifest.get("bin")) else as_table(manifest, "bin")
        found += [("javascript", name) for name in own]
    for path in project.sources:
        if path.endswith(".go") and project.index.outline(path).package == "main":
            module = re.sub(r"/v\d+$", "", project.go_modules.get(folder_of(path), folder_of(path)))
            found += (
                [("go", name_of(module))] if any(is_under(path, go_module) for go_module in project.go_modules) else []
            )
    return found
