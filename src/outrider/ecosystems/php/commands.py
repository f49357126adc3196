"""A PHP project's commands, told from its composer.json and PHPUnit's configuration."""

import json
import re
import shlex
from typing import Any

from outrider.ecosystems.protocol import Detected, Project
from outrider.ecosystems.records import Part
from outrider.ecosystems.sections import value_at

TOOLS = ("composer", "phpunit", "php")
CONFIGURATIONS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")

_INSTALL = "composer install --no-progress"
# `validate` names the packages that the lock file does not satisfy. With no name at all, all would be upgraded.
_RELOCK = (
    "composer update --no-install --no-scripts --no-audit php"
    """ $(composer validate --no-check-publish 2>&1 | sed -n 's|^- Required.* package "\\([a-z0-9_./-]*\\)".*|\\1|p')"""
)


def detect(project: Project) -> Detected | None:
    is_configured = any(name in project.paths for name in CONFIGURATIONS)
    folders = (
        name for name in ("tests", "test") if any(re.match(rf"{name}/.*Test\.php$", path) for path in project.paths)
    )
    arguments = "" if is_configured else next((f" {name}" for name in folders), None)
    if "composer.json" not in project.paths:
        return None if arguments is None else Detected(Part("", f"phpunit{arguments}"), is_guess=not is_configured)
    manifest = _manifest(project)
    tests = [f"composer run-script {name}" for name in ("test", "tests", "phpunit") if _runs_phpunit(manifest, name)][
        :1
    ]
    if arguments is not None:
        tests += [program + arguments for program in _programs(manifest)]
    if value_at(manifest, "autoload.classmap") or value_at(manifest, "autoload-dev.classmap"):
        tests = [f"composer dump-autoload --no-scripts && {test}" for test in tests]  # else a new class is unknown
    relock = _RELOCK if "composer.lock" in project.paths else ""
    first, *others = (Part(_INSTALL, test, relock=relock) for test in tests or [""])
    others.append(Part(f"{_INSTALL} --no-scripts --ignore-platform-reqs", first.test, relock=relock))
    if arguments is not None:
        others.append(Part("composer dump-autoload --dev", f"phpunit{arguments}"))
    has_packages = any("/" in name for section in ("require", "require-dev") for name in _table(manifest, section))
    return Detected(first, TOOLS, installs=(_vendor(manifest),) if has_packages else (), otherwise=tuple(others))


def _manifest(project: Project) -> Any:
    try:
        return json.loads(project.read("composer.json"))
    except (ValueError, RecursionError):
        return {}


def _table(manifest: Any, key: str) -> dict[str, Any]:
    return value if isinstance(value := value_at(manifest, key), dict) else {}


def _runs_phpunit(manifest: Any, script: str) -> bool:
    """And nothing else, as a chained analyser would slow every run of a few tests."""
    steps = _table(manifest, "scripts").get(script)
    steps = steps if isinstance(steps, list) else [steps]
    own = [str(step) for step in steps if not str(step).startswith(("@putenv ", "Composer\\"))]
    return bool(own) and all(re.search(r"(?<![@\w])phpunit\b", step) and "&&" not in step for step in own)


def _vendor(manifest: Any) -> str:
    return str(value_at(manifest, "config.vendor-dir") or "vendor")


def _programs(manifest: Any) -> list[str]:
    """Other packages bring PHPUnit along, so it may be installed though it is not named."""
    folder = str(value_at(manifest, "config.bin-dir") or f"{_vendor(manifest)}/bin")
    names = _table(manifest, "require-dev").keys() | _table(manifest, "require").keys()
    is_bridged = "phpunit/phpunit" not in names and "symfony/phpunit-bridge" in names
    installed = shlex.quote(f"{folder}/{'simple-phpunit' if is_bridged else 'phpunit'}")
    return [installed, "phpunit"] if "phpunit/phpunit" in names or _table(manifest, "require-dev") else ["phpunit"]
