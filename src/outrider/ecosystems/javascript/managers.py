"""Which package manager a project uses, and how that is told to install, lock and run a script."""

import re
import shlex
import shutil
from typing import NamedTuple

from outrider.ecosystems.javascript.packages import Package
from outrider.ecosystems.protocol import Project

FOLDER = ".package-manager"  # in a worktree, for one that the user lacks or has in another version

_LOCK_FILES = {
    "pnpm": ("pnpm-lock.yaml", "pnpm-workspace.yaml"),
    "yarn": ("yarn.lock",),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
# From the version of a lock file's format to one of the program that writes it.
_PNPM_FOR = {"5": "7", "6": "8"}
_YARN_FOR = {"4": "2", "5": "3", "6": "3"}


class Manager(NamedTuple):
    name: str
    install: str
    looser_install: str  # for a lock file that is out of date, or peers that conflict
    without_scripts: str  # an option of both
    relock: str  # "" if there is no lock file
    test_of_members: str
    to_fetch: str = ""  # the npm package that has it

    @property
    def update(self) -> str:
        """Brings the packages that are named after it to the newest versions that package.json allows."""
        if self.name == "yarn":
            return "yarn upgrade" if self.without_scripts == "--ignore-scripts" else "yarn up --recursive"
        return "pnpm update" if self.name == "pnpm" else "npm update --no-audit --no-fund"

    def with_itself(self, command: str) -> str:
        """If it can't be fetched, the user's own may still serve."""
        if not self.to_fetch or not command:
            return command
        fetch = f"npm install --global --prefix {FOLDER} {shlex.quote(self.to_fetch)}"
        return f"({fetch} || command -v {self.name}) && {command}"

    def run(self, script: str, folder: str = "") -> str:
        command = f"{self.name} test" if script == "test" else f"{self.name} run {shlex.quote(script)}"
        return f"(cd {shlex.quote(f'./{folder}')} && {command})" if folder else command


def manager_of(project: Project, root: Package) -> Manager:
    name, version = _declared(root)
    name = name or next(
        (name for name, files in _LOCK_FILES.items() if any(map(project.paths.__contains__, files))), ""
    )
    if name == "pnpm":
        return _pnpm(project, version)
    return _yarn(project, version) if name == "yarn" else _npm(project)


def _declared(root: Package) -> tuple[str, str]:
    """The version is "" unless it is an exact one."""
    text, engine = root.fields.get("packageManager"), root.table("devEngines").get("packageManager")
    if not text and isinstance(engine, dict):
        text = f"{engine.get('name')}@{engine.get('version')}"
    found = re.match(r"\^?(npm|pnpm|yarn)@(\d+\.\d+\.\d+(?:-[\w.]+)?)?", str(text))
    return (found[1], found[2] or "") if found else ("", "")


def _npm(project: Project) -> Manager:
    install = "npm install --no-save --no-audit --no-fund"
    is_locked = any(name in project.paths for name in _LOCK_FILES["npm"])
    lock = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund"
    relock = f"({lock} || {lock} --legacy-peer-deps)" if is_locked else ""
    in_members = "npm test --workspaces --if-present"
    return Manager("npm", install, f"{install} --legacy-peer-deps", "--ignore-scripts", relock, in_members)


def _pnpm(project: Project, version: str) -> Manager:
    lock, loose = project.read("pnpm-lock.yaml"), "pnpm install --no-frozen-lockfile"
    if not version and not shutil.which("pnpm"):
        written_by = re.search(r"lockfileVersion: \D?(\d+)", lock)
        version = _PNPM_FOR.get(written_by[1] if written_by else "", "10")
    is_locked = "pnpm-lock.yaml" in project.paths
    install = "pnpm install --frozen-lockfile" if is_locked else loose
    relock = f"{loose} --lockfile-only --ignore-scripts" if is_locked else ""
    return Manager("pnpm", install, loose, "--ignore-scripts", relock, "pnpm -r test", version and f"pnpm@{version}")


def _yarn(project: Project, version: str) -> Manager:
    is_locked = "yarn.lock" in project.paths
    later_format = re.search(r"(?m)^__metadata:\s+version: (\d+)", project.read("yarn.lock"))
    # Any Yarn hands over to the one that a project brings along.
    is_brought = re.search(r"(?m)^yarnPath:", project.read(".yarnrc.yml"))
    any_yarn = "" if shutil.which("yarn") else "yarn@1"
    if not (later_format or is_brought or (version and not version.startswith("1."))):
        relock = "yarn install --ignore-scripts" if is_locked else ""
        loose = "yarn install --pure-lockfile --ignore-engines"
        to_fetch = f"yarn@{version}" if version else any_yarn
        install, in_members = "yarn install --frozen-lockfile", "yarn workspaces run test"
        return Manager("yarn", install, loose, "--ignore-scripts", relock, in_members, to_fetch)
    loose = "yarn install --no-immutable"
    version = version or _YARN_FOR.get(later_format[1] if later_format else "", "4")
    to_fetch = any_yarn if is_brought else f"@yarnpkg/cli-dist@{version}"
    install, relock = ("yarn install --immutable", f"{loose} --mode=update-lockfile") if is_locked else (loose, "")
    return Manager("yarn", install, loose, "--mode=skip-build", relock, "yarn workspaces foreach -A run test", to_fetch)
