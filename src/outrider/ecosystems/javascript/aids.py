"""fast-check, in Outrider's package cache, and the project's own TypeScript compiler."""

import re
import shlex

from outrider.ecosystems.hunting import Explorer, Supply, TypeChecker, diagnostics_in
from outrider.ecosystems.javascript.packages import Package
from outrider.ecosystems.protocol import Site

_CODES_OF_BUGS = (
    *(2531, 2532, 2533, 2721, 2722, 18047, 18048, 18049),  # it may be null or undefined
    *(2339, 2551, 2552),  # no such property or name
    *(2345, 2349, 2488, 2554, 2555),  # a wrong call or loop
    *(2365, 2367, 2774, 2801),  # an operator or condition that makes no sense
    *(2366, 2448, 2454),  # no result, or a use before the assignment
)
_COMPLAINT = re.compile(rf"(.+?)\((\d+),\d+\): error TS(?:{'|'.join(map(str, _CODES_OF_BUGS))}): (.*)")
_ADVICE = (
    'JavaScript: fast-check is there in the commands that you run, as `require("fast-check")`. In an ES module or '
    'TypeScript write `import { createRequire } from "node:module"; const fc = createRequire(import.meta.url)'
    '("fast-check");`, since a plain `import` does not find it. It is there to explore with: the test that you leave '
    "must not use it, unless the project's own tests do."
)


def fast_check(site: Site) -> Explorer:
    folder = shlex.quote(str(site.supplies / "fast-check"))
    # Node looks there only after the project's own node_modules.
    preamble = f'export NODE_PATH="${{NODE_PATH:+$NODE_PATH:}}"{folder}/node_modules'
    check = f"{preamble}\nnode -e 'require(\"fast-check\")'"
    install = f'cd "$TMPDIR" && npm install --prefix {folder} --ignore-scripts --no-audit --no-fund fast-check@4'
    return Explorer(Supply("fast-check", check, install), _ADVICE, preamble)


def tsc(site: Site) -> TypeChecker | None:
    project = site.project
    depends_on_it = any("typescript" in Package.at("", read).dependencies for read in (project.read, *project.above))
    if "tsconfig.json" not in project.paths or not depends_on_it:
        return None
    supply, command = Supply("tsc", "tsc --version"), "tsc --noEmit --pretty false"
    return TypeChecker(supply, command, lambda output: diagnostics_in(output, _COMPLAINT), statuses=(0, 1, 2))
