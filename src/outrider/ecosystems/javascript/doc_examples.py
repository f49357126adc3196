"""Examples in Markdown that state their value after `//=>`."""

import re

from outrider.ecosystems.examples import examples_in, files_with
from outrider.ecosystems.hunting import Examples
from outrider.ecosystems.javascript.packages import PACKAGE_NAME, Package
from outrider.ecosystems.protocol import Site
from outrider.ecosystems.scripting import script

_ARROW = re.compile(r"// ?=>")


def examples(site: Site) -> Examples | None:
    if not PACKAGE_NAME.fullmatch(name := Package.at("", site.project.read).name):
        return None
    importing = re.compile(rf"""["']{re.escape(name)}["']""")
    files = [path for path in files_with(_ARROW, (".md",), site.project) if importing.search(site.project.read(path))]
    return examples_in(files, f"node -e {script('run_examples.cjs')}", "node")
