"""A package as `npm pack` makes it."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial
from posixpath import dirname, join, normpath

from outrider.ecosystems.hunting import Crash, Release, Start, Unsupported
from outrider.ecosystems.javascript.managers import manager_of
from outrider.ecosystems.javascript.packages import PACKAGE_NAME, Package, is_a_member
from outrider.ecosystems.protocol import Site

_SIGNS_OF_PUBLISHING = ("files", "exports", "bin", "publishConfig")  # `npm init` writes none of these
_NOT_FOUND = re.compile(r"(?m)^\w*Error\b[^:\n]*: Cannot find (?:module|package) '([^']+)'(?: imported from (\S+))?")
_REQUIRED_BY = re.compile(r"(?m)^Require stack:\n- (.+)")
_FOR_USERS = ("dependencies", "peerDependencies", "optionalDependencies")
_ENDINGS = ("", ".js", ".json", "/index.js")
_NO_CODE = re.compile(r"\*|/$|\.(json|css|s[ac]ss|ts|wasm|svg|html)$")


def release(site: Site) -> Release | None:
    project, package = site.project, Package.at("", site.project.read)
    is_published = any(map(package.fields.get, _SIGNS_OF_PUBLISHING)) or ".npmignore" in project.paths
    is_published = is_published or any(entry in project.paths for entry in package.entries or ["index.js"])
    if package.fields.get("private") or not PACKAGE_NAME.fullmatch(package.name) or not is_published:
        return None
    if is_a_member(project):
        raise Unsupported("the members of a workspace are not packed")
    manager = manager_of(project, package)
    build = manager.run("build") if package.script("build") else ""
    has_steps = build or any(map(package.script, ("prepare", "prepack")))
    install = manager.with_itself(f"({manager.install} || {manager.looser_install})")
    packer = "pnpm" if manager.name == "pnpm" else "npm"  # pnpm rewrites the manifest
    steps = [install, build] if has_steps else [manager.with_itself(f"{packer} --version")]
    return Release(
        name=package.name,
        manifest="package.json",
        needs=package.table("dependencies"),
        prepare=" && ".join(filter(None, steps)),
        build=f'{packer} pack --pack-destination "$CLEAN"',
        install="echo {} > package.json && npm install --no-audit --no-fund ./*.tgz",
        listing=f"cat {shlex.quote(f'node_modules/{package.name}/package.json')}",
        starts=partial(_starts, site, package.name),
        unset=("NODE_PATH",),
    )


def _starts(site: Site, name: str, manifest: str) -> Iterator[Start]:
    package = Package.at("", lambda _: manifest)
    if package.name != name:
        raise Unsupported("it is not installed under its own name")
    exports, programs = package.fields.get("exports"), package.fields.get("bin")
    if not isinstance(exports, dict) or not any(key.startswith(".") for key in exports):
        has_main = exports or package.fields.get("main") or "index.js" in site.project.paths
        exports = {".": exports or "index.js"} if has_main else {}
    for path, target in exports.items():
        if not target or _NO_CODE.search(path) or (isinstance(target, str) and _NO_CODE.search(target)):
            continue
        specifier, is_main = json.dumps(name + path[1:]), path == "."
        crash = partial(_crash, site, package, is_main)
        importing = f"import({specifier}).then(() => process.exit())"
        yield Start(f"import({specifier})", f"node -e {shlex.quote(importing)}", crash, is_main)
        if '"require":' in json.dumps(target):
            requiring = f"require({specifier})"
            yield Start(requiring, f"node -e {shlex.quote(f'{requiring}; process.exit()')}", crash)
    for program in [name.rpartition("/")[2]] if isinstance(programs, str) else package.table("bin"):
        command = f"{shlex.quote(f'node_modules/.bin/{program}')} --help"
        yield Start(f"{program} --help", command, partial(_crash, site, package, True))


def _crash(site: Site, package: Package, blames_dependencies: bool, output: str) -> Crash | None:
    """A missing file counts only if the built source tree has it: another might be made in a way that is not known."""
    if not (found := _NOT_FOUND.search(output)):
        return None
    home, wanted = f"$CLEAN/node_modules/{package.name}/", found[1]
    importer = found[2] or (_REQUIRED_BY.search(output) or ["", ""])[1]
    path = importer.removeprefix(home) if importer.startswith(home) else ""
    text = site.project.read(path) if path in site.project.paths else ""
    file = normpath(join(dirname(importer), wanted)) if wanted.startswith(".") else wanted
    line = text[: max(0, text.find(wanted.rpartition("/")[2]))].count("\n") + 1
    if file.startswith(home):
        # Only `require` tries other endings.
        names = (file.removeprefix(home) + ending for ending in ([""] if found[2] else _ENDINGS))
        missing = next((name for name in names if (site.folder / name).is_file()), "")
        return Crash(f"{missing} is not in the package", path, line) if missing else None
    name = PACKAGE_NAME.match(wanted)
    declared = {other for section in _FOR_USERS for other in package.table(section)}
    if name and path and blames_dependencies and name[0] in package.table("devDependencies").keys() - declared:
        return Crash(f"{name[0]} is only among its devDependencies", path, line)
    return None
