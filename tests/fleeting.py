"""Machines for a fleet, and a project whose tests cost next to nothing."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

import cables
from looping import Workshop, finding
from scripted import ScriptedAgents
from support import OUTRIDER, Repo

SHELL_TESTS = 'for each in tests/test_*.sh; do /bin/sh "$each" || exit 1; done'
TWICE = "twice triples its number"
FIX = "twice() {\n    echo $(($1 * 2))\n}\n"
SOLUTIONS = {
    TWICE: {"test": {"tests/test_four.sh": '. ./twice.sh\n[ "$(twice 2)" = 4 ]\n'}, "implement": {"twice.sh": FIX}}
}
# An agent of this role waits while its machine has a file `hold`.
HOLDING = """
while (calls / "hold").exists() and role == (calls / "hold").read_text():
    (calls / "held").touch()
    time.sleep(0.05)
"""


def project(folder, **more):
    files = {"twice.sh": FIX.replace("2", "3"), "tests/test_zero.sh": '. ./twice.sh\n[ "$(twice 0)" = 0 ]\n'}
    return Repo.create(folder).write(files | {"README.md": f"# {folder.name}\n\nCall `twice`.\n"} | more).commit()


def researcher(*proposals):
    """As a section of the config. It needs no file, so it runs on any machine."""
    answer = json.dumps({"source": "mine", "proposals": proposals or [finding(TWICE, "twice.sh")]})
    command = json.dumps(["/bin/sh", "-c", f"printf %s {shlex.quote(answer)}"])
    return f'[discover]\nresearch_sources = ["mine"]\nspecialists_mode = "off"\n[researchers.mine]\ncommand = {command}'


class Process:
    def __init__(self, command, folder, environment):
        self._files = [folder / f"{kind}-{len(list(folder.glob('err-*')))}" for kind in ("out", "err")]
        with self._files[0].open("w") as out, self._files[1].open("w") as err:
            self.popen = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=out, stderr=err, start_new_session=True
            )

    @property
    def out(self):
        return self._files[0].read_text()

    @property
    def err(self):
        return self._files[1].read_text()

    def wait(self, status=0, seconds=400):
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(seconds)
        assert self.popen.returncode == status and "Traceback" not in self.err, self.err + self.out
        return self

    def json(self, status=0):
        return json.loads(self.wait(status).out)

    def signal_all(self, number):
        """As a machine is lost or frozen: with all that it has started."""
        for each in self.family():
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)

    def family(self):
        if self.popen.poll() is not None:
            return []
        return [own := psutil.Process(self.popen.pid), *own.children(recursive=True)]


class Machine(Workshop):
    """A home of its own, with its own config and agents. `path` has git, and maybe bubblewrap."""

    def __init__(self, folder, path, database=""):
        for name in ("home", "tmp"):
            (folder / name).mkdir(parents=True)
        super().__init__(None, ScriptedAgents(folder), folder)
        self.settings["test"], self.processes, self._cables, self._walls = None, [], [], []
        self.environment = {"HOME": f"{folder}/home", "TMPDIR": f"{folder}/tmp", "OUTRIDER_HOME": f"{folder}/outrider"}
        self.environment |= {"PATH": str(path), "LANG": "C.UTF-8", "OUTRIDER_DATABASE_URL": database}
        self.flags = [] if shutil.which("bwrap", path=path) else ["--unconfined"]

    def with_agent(self, script="", **by_role):
        return self.agent(HOLDING + script, solutions=SOLUTIONS, **by_role)

    def as_coordinator(self, *proposals, **fleet):
        (self.sealed / "home/.gitconfig").write_text("[user]\nname = Operator\nemail = operator@example.invalid\n")
        settings = "".join(f"{key} = {value}\n" for key, value in fleet.items())
        return self.set(test=SHELL_TESTS).configure(research=researcher(*proposals), fleet=f"[fleet]\n{settings}")

    def isolated(self, hidden, ports):
        """In namespaces of its own, where of the `hidden` folders only its own is left, and only these ports answer."""
        own = str(self.sealed)
        self._cables = [cables.outer_end(own, each) for each in ports]
        self._walls = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", "/proc", "/proc", "--die-with-parent"]
        self._walls += ["--unshare-net", "--unshare-uts", "--hostname", self.sealed.name]
        self._walls += [word for each in hidden for word in ("--tmpfs", str(each))]
        self._walls += ["--ro-bind", *[self.environment["PATH"]] * 2, "--bind", own, own]
        self._walls += [sys.executable, "-IS", cables.__file__, own, ",".join(map(str, ports))]
        return self

    def execute(self, *command):
        self.processes.append(Process([*self._walls, *map(str, command)], self.sealed, self.environment))
        return self.processes[-1]

    def outrider(self, *arguments):
        return self.execute(*OUTRIDER, *arguments)

    def worker(self, *arguments):
        return self.outrider("worker", *arguments, *self.flags)

    def fleet(self, command, repositories, *arguments):
        (self.sealed / "repos.txt").write_text("".join(f"{each}\n" for each in repositories))
        is_small = len(repositories) == 1 and not self.environment["OUTRIDER_DATABASE_URL"]
        arguments = ("--jobs", 1, *arguments) if is_small else arguments  # a second slot would only take time to start
        return self.outrider("fleet", command, "repos.txt", *arguments, *self.network_flags, *self.flags)

    def one_round(self, repositories, *arguments):
        return self.fleet(
            "loop", repositories, "tidy", "--max-iterations", 1, "--no-initial-handoff", "--json", *arguments
        )

    def fleet_status(self):
        return self.outrider("fleet", "status", "--json").json()

    def hold(self, role):
        (self.sealed / "calls/hold").write_text(role)
        return self

    @property
    def is_held(self):
        return (self.sealed / "calls/held").exists()

    def release(self):
        (self.sealed / "calls/hold").write_text("")

    def close(self):
        for each in self.processes:
            each.signal_all(9)
            each.popen.wait()
        for each in self._cables:
            each.close()


def shipped(repository):
    """The subjects of its sandbox's commits, oldest first, by git and not by the report."""
    clone = Repo(Path(repository["clone"]))
    return clone.git("log", "--reverse", "--format=%s", f"main..{repository['sandbox']}").splitlines()


def files_with(folder, *secrets):
    found = (Path(place, name) for place, _, names in os.walk(folder) for name in names)
    return [
        e for e in found if e.is_file() and not e.is_symlink() and any(s.encode() in e.read_bytes() for s in secrets)
    ]
