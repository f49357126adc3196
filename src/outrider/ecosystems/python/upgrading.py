"""Bringing a Python project's own dependencies to their newest versions. The tools of its tests stay as they are."""

import shlex
import shutil

from outrider.ecosystems.hunting import Unsupported, Upgrade
from outrider.ecosystems.protocol import Site
from outrider.ecosystems.python import environments
from outrider.ecosystems.python.commands import MANIFESTS
from outrider.ecosystems.python.declared import Declared


def upgrade(site: Site) -> Upgrade | None:
    declared = Declared(site.project)
    are_computed = "dependencies" in str(declared.at("project").get("dynamic"))
    if declared.is_installable and (declared.dependencies or are_computed):
        manifest, wanted = next(name for name in MANIFESTS if name in site.project.paths), ["-e", "."]
    elif declared.at("project").get("dependencies"):
        manifest, wanted = "pyproject.toml", ["--", *declared.dependencies]
    elif "requirements.txt" in site.project.paths:
        manifest, wanted = "requirements.txt", ["-r", "requirements.txt"]
    elif declared.dependencies:  # Poetry's bounds are known only to Poetry
        raise Unsupported("its dependencies are not in a form that an installer reads")
    else:
        return None
    users = environments.in_the_checkout(site.project.checkout) if site.part.is_borrowed else None
    python = f"{users.python.parent.parent.name if users else '.venv'}/bin/python"
    # The check fails if a tool of the tests does not allow a new version. Then a failing test proves nothing.
    if shutil.which("uv"):
        install, check = f"uv pip install --python {python}", f"uv pip check --quiet --python {python}"
    else:
        install, check = f"{python} -m pip install --upgrade-strategy eager", f"{python} -m pip check"
    return Upgrade(manifest, f"{install} --quiet --upgrade {shlex.join(wanted)} && {check}", lambda: _versions(site))


def _versions(site: Site) -> dict[str, str]:
    if not (own := environments.in_the_checkout(site.folder)):
        return {}
    lent = environments.users_environment(site.project.checkout) if site.part.is_borrowed else None
    found = (lent.distributions if lent else {}) | own.distributions
    found.pop(Declared(site.project).name, None)
    return {name: folder.stem.partition("-")[2] for name, folder in found.items()}
