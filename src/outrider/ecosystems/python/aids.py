"""Hypothesis, the type checker ty and the linters that a project pins, in Outrider's package cache."""

import re
import shlex
import shutil

from outrider.ecosystems.hunting import Explorer, Supply, TypeChecker, diagnostics_in
from outrider.ecosystems.protocol import Site
from outrider.ecosystems.python.origins import interpreter_for
from outrider.ecosystems.scripting import script
from outrider.ecosystems.standards import Pinned

_TY = "ty>=1.5,<2"  # its rules are known by these names
_RULES_OF_BUGS = (
    "division-by-zero index-out-of-bounds invalid-argument-type invalid-await invalid-context-manager "
    "invalid-exception-caught invalid-implicit-return invalid-raise invalid-super-argument invalid-typed-dict-key "
    "missing-argument missing-attribute missing-union-attribute not-callable not-iterable not-subscriptable "
    "parameter-already-assigned positional-only-parameter-as-kwarg too-many-positional-arguments "
    "truthiness-test-of-callable unknown-argument unresolved-reference unsupported-operator unused-coroutine"
)
_COMPLAINT = re.compile(rf"(.+?):(\d+):\d+: \w+\[(?:{_RULES_OF_BUGS.replace(' ', '|')})\] (.*)")
_ADVICE = (
    "Python: `import hypothesis` works in the commands that you run. It is there to explore with: the test that you "
    "leave must not import it, unless the project's own tests do."
)


def hypothesis(site: Site) -> Explorer:
    folder, python = site.supplies / "hypothesis", interpreter_for(site)
    # Some of it is compiled for one version of Python.
    tag = f"$({python} -I -c 'import sys; print(sys.implementation.cache_tag)')"
    hook = shlex.quote(str(folder / "sitecustomize.py"))
    install = _installing("hypothesis", f'{shlex.quote(str(folder))}/"{tag}"', python)
    install += f" && printf %s {script('last_on_the_path.py')} > {hook}"
    preamble = f'export PYTHONPATH={shlex.quote(str(folder))}"${{PYTHONPATH:+:$PYTHONPATH}}"'
    return Explorer(Supply("Hypothesis", f"{preamble}\n{python} -c 'import hypothesis'", install), _ADVICE, preamble)


def ty(site: Site) -> TypeChecker:
    folder, python = shlex.quote(str(site.supplies / "ty")), interpreter_for(site)
    supply = Supply("ty", f"{folder}/bin/ty --version", _installing(_TY, folder, python))
    environment = f"\"$({python} -I -c 'import sys; print(sys.prefix)')\""
    command = f"{folder}/bin/ty check --output-format concise --exit-zero --python {environment}"
    return TypeChecker(supply, command, lambda output: diagnostics_in(output, _COMPLAINT), statuses=(0,))


def pinned(package: str, version: str, site: Site) -> Pinned:
    folder = site.supplies / f"{package}-{version}"
    target, python = shlex.quote(str(folder)), interpreter_for(site)
    # Its script's first line names the interpreter of the worktree that installed it.
    start = f"PYTHONPATH={target} {python} -m {package}" if package != "ruff" else f"{target}/bin/ruff"
    return Pinned(folder / "bin" / package, start, _installing(f"{package}=={version}", target, python))


def _installing(requirement: str, target: str, python: str) -> str:
    """Away from the project, whose settings are for its own packages."""
    finding = f"python=$({python} -I -c 'import sys; print(sys.executable)')"
    installer = 'uv pip install --python "$python"' if shutil.which("uv") else '"$python" -I -m pip install'
    installing = f'{installer} --quiet --upgrade --target "$target" {shlex.quote(requirement)}'
    return f'{finding} && target={target} && cd "$TMPDIR" && {installing}'
