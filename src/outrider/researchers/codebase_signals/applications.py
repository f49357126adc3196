"""Whether an exported name is out of everyone else's reach, because its code is an application and no library."""

import re

from outrider.discover.inquiry import Code
from outrider.index.imports.paths import folder_of
from outrider.researchers.codebase_signals.dead_candidates import Candidate
from outrider.researchers.codebase_signals.sites import prefixes_above, source_if_any

_CALLED_BY_CONVENTION = re.compile(
    r"main|\w*[hH]andler|(pytest|test|on|before|after|pre|post|task)_\w+|set[uU]p\w*|tear[dD]own\w*|(create|make)_app"
    r"|register|load|up(grade)?|down(grade)?|run|Config|Settings|[A-Z]+|get(Static|ServerSide)\w+|generate[A-Z]\w+"
    r"|loader|action|meta|links|middleware|(de)?activate"
)
_ROUTED = re.compile(
    r"(^|/)(pages|routes|plugins?|hooks?|migrations|ui)/|(^|/)(page|layout|route|index|__init__|\+[\w.]+)\.\w+$"
)
_PYTHON_PACKAGE = re.compile(r"\[build-system\]|\[tool\.poetry\]|\[project\]|\[metadata\]|\bsetup\(")
_PYTHON_UNPUBLISHED = re.compile(r"Private :: Do Not Upload|package(-mode)? *= *false")
_ENTRY_FILE = re.compile(r"(^|/)(main|__main__|app|cli|server)\.py$")
_MAIN_GUARD = re.compile(r"""__name__ == ['"]__main__""")


def is_internal(code: Code, candidate: Candidate) -> bool:
    path = candidate.place.path

    def above(*names: str) -> list[str]:
        return [
            found for folder in prefixes_above(path) for name in names if (found := source_if_any(code, folder + name))
        ]

    if candidate.family == "go":
        is_main = code.index.outline(path).package == "main"
        is_command = is_main and folder_of(path) in map(folder_of, code.index.defining("main"))
        return is_command or "/internal/" in f"/{path}"
    if candidate.family == "rust":
        crate = next((folder for folder in prefixes_above(path) if f"{folder}Cargo.toml" in code.index.files), "")
        is_library = f"{crate}src/lib.rs" in code.index.files or "[lib]" in source_if_any(code, f"{crate}Cargo.toml")
        return f"{crate}src/main.rs" in code.index.files and not is_library
    if _CALLED_BY_CONVENTION.fullmatch(candidate.name) or _ROUTED.search(path):
        return False
    if candidate.family == "javascript":
        manifest = "".join(above("package.json")[:1])
        is_application = re.search(r'"private": *true', manifest) and re.search(r'"(start|dev)":', manifest)
        return (
            bool(is_application)
            and not re.search(r'"(exports|types|module)":', manifest)
            and _is_used_by_name(code, path)
        )
    manifests = above("pyproject.toml", "setup.py", "setup.cfg")
    if any(_PYTHON_PACKAGE.search(manifest) and not _PYTHON_UNPUBLISHED.search(manifest) for manifest in manifests):
        return False
    source = code.index.source(path)
    if _ENTRY_FILE.search(path) and _MAIN_GUARD.search(source):
        return "Fire()" not in source  # which makes a command of every function
    return _is_used_by_name(code, path) and _leads_to_a_script(code, path)


def _importers(code: Code, path: str) -> list[str]:
    return [importer for importer in code.graph.importers(path) if code.index.files[importer].role == "source"]


def _is_used_by_name(code: Code, path: str) -> bool:
    """Whether it is a module of helpers: imported, but never passed on whole or searched."""
    stem = re.escape(path.rpartition("/")[2].partition(".")[0])
    whole = re.compile(rf"\* (as \w+ )?from [^\n]*{stem}|(getattr|getmembers|vars|dir)\({stem}\b|{stem} import \*")
    importers = _importers(code, path)
    return bool(importers) and not any(whole.search(code.index.source(importer)) for importer in importers)


def _leads_to_a_script(code: Code, path: str) -> bool:
    reached = [path]
    for module in reached:
        if module != path and (module.endswith("__main__.py") or _MAIN_GUARD.search(code.index.source(module))):
            return True
        reached += [importer for importer in _importers(code, module) if importer not in reached]
    return False
