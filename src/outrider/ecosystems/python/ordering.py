"""Running pytest's or Django's tests backwards, which puts every two of them in their other order."""

import re
import shlex

from outrider.ecosystems.hunting import UNORDERABLE, Reordering, Unsupported
from outrider.ecosystems.protocol import Project, Site
from outrider.ecosystems.python.declared import Declared, name_in

_ORDERING_PLUG_INS = {"pytest-order", "pytest-ordering", "pytest-dependency", "pytest-depends"}
_DJANGO = re.compile(r"(?:manage\.py|django(?:-admin)?) test\b")
_PLUG_IN = "def pytest_collection_modifyitems(items): items.reverse()"
_WITH_THE_PLUG_IN = (
    f'd=$(mktemp -d) && echo {shlex.quote(_PLUG_IN)} > "$d/backwards.py" && '
    'export PYTHONPATH="$d${PYTHONPATH:+:$PYTHONPATH}" PYTEST_ADDOPTS="$PYTEST_ADDOPTS -p backwards"'
)


def reordering(site: Site) -> Reordering | None:
    test = site.part.test
    if _ORDERING_PLUG_INS.intersection(map(name_in, Declared(site.project).everything)):
        return None  # the order is meant
    if _DJANGO.search(test):
        return Reordering(test, (_DJANGO.sub(r"\g<0> --reverse", test),))
    if not re.search(r"\bpytest\b", test):
        raise Unsupported(UNORDERABLE)
    return Reordering(test, (f"({_WITH_THE_PLUG_IN} && {test})",))


def file_of_test(test: str, project: Project) -> str:
    """Its id begins with its module and classes, joined by dots."""
    steps = test.partition("::")[0].split(".")
    for end in range(len(steps), 0, -1):
        name = f"{'/'.join(steps[:end])}.py"
        if fitting := [path for path in project.paths if f"/{path}".endswith(f"/{name}")]:
            return min(fitting, key=lambda path: (len(path), path))
    return ""
