"""Whether a traceback from an installed package shows a fault of the package, and not of this machine."""

import re
import sys

from outrider.ecosystems.hunting import Crash
from outrider.ecosystems.protocol import Project

_ROOTS = ("", "src/", "lib/", "python/")
_FRAME = re.compile(r'(?m)^ +File "([^"]+)", line (\d+)')
_NO_MODULE = re.compile(r"ModuleNotFoundError: (No module named '([\w.]+)').*")
_NO_NAME = re.compile(r"ImportError: (cannot import name '(\w+)' from [^']*'([\w.]+)').*/site-packages/.*")
_NO_FILE = re.compile(r"FileNotFoundError: .*/site-packages/([^']+)'")
_BAD_ENTRY_POINT = re.compile(r"(?:Type|Attribute)Error: (.*)")
# Whether Python has one of these depends on its version, its build and the system.
_OF_OTHER_VERSIONS = (
    "aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils imghdr imp lib2to3 "
    "mailcap msilib nis nntplib ossaudiodev pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib"
)
_STANDARD = sys.stdlib_module_names.union(_OF_OTHER_VERSIONS.split())


def crash_in(project: Project, output: str, optional: str, blames_dependencies: bool) -> Crash | None:
    """A missing part of its own counts only if the source tree has it: another might be generated before a release."""
    frames, error = _FRAME.findall(output), output.rpartition("\n")[2]
    if not frames:
        return None
    own = [(path, int(line)) for file, line in frames if (path := _tracked(project, _installed_name(file)))]
    path, line = own[-1] if own else ("", 1)
    is_in_a_launcher = "/.venv/bin/" in frames[-1][0]
    is_own_doing = is_in_a_launcher or bool(_tracked(project, _installed_name(frames[-1][0])))
    if found := _NO_FILE.fullmatch(error):
        return Crash(f"{found[1]} is not installed", path, line) if _tracked(project, found[1]) else None
    if found := _NO_MODULE.fullmatch(error):
        top = found[2].partition(".")[0]
        if _has_module(project, found[2]):
            return Crash(found[1], path, line)
        is_undeclared = top not in _STANDARD and not _has_module(project, top) and is_own_doing
        return Crash(found[1], path, line, optional) if is_undeclared and blames_dependencies else None
    if found := _NO_NAME.fullmatch(error):
        if _has_module(project, f"{found[3]}.{found[2]}") and "partially initialized" not in found[1]:
            return Crash(found[1], path, line)
        return Crash(found[1], path, line, optional) if is_own_doing and blames_dependencies else None
    found = _BAD_ENTRY_POINT.fullmatch(error)
    return Crash(found[1]) if found and is_in_a_launcher else None


def _installed_name(file: str) -> str:
    return file.partition("/site-packages/")[2]


def _tracked(project: Project, name: str) -> str:
    return next((root + name for root in _ROOTS if name and root + name in project.paths), "")


def _has_module(project: Project, module: str) -> bool:
    names = [root + module.replace(".", "/") for root in _ROOTS]
    files, folders = {f"{name}.py" for name in names}, tuple(f"{name}/" for name in names)
    return any(path in files or (path.startswith(folders) and path.endswith(".py")) for path in project.paths)
