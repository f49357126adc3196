"""A fleet on PostgreSQL: how throughput grows with workers, what a task costs the coordinator, and what it survives.

OUTRIDER_TEST_POSTGRES=/usr/lib/postgresql/15/bin uv run benchmarks/fleet.py throughput|cost|blows [--command discover]
"""

import argparse
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from fleeting import TWICE, Machine, Process, project, shipped
from outrider.agents.records import estimate
from servers import GitServer, Postgres

AGENT_SECONDS = 5


class Trial:
    def __init__(self, folder: Path, stack: ExitStack, repositories: int, workers: int, script: str) -> None:
        (path := folder / "bin").mkdir()
        for name in filter(shutil.which, ("git", "bwrap")):
            (path / name).symlink_to(shutil.which(name))
        self.postgres, git = Postgres(), GitServer(folder / "served")
        self.head = Machine(folder / "head", path, self.postgres.url).as_coordinator()
        self.machines = [Machine(folder / f"w{n}", path, self.postgres.url).with_agent(script) for n in range(workers)]
        for each in (self.postgres, git, self.head, *self.machines):
            stack.callback(each.close)
        git.add("first", project(folder / "project"))
        for n in range(repositories):
            shutil.copytree(git.folder / "acme/first.git", git.folder / f"acme/r{n}.git")
        self.urls = [git.address(f"r{n}") for n in range(repositories)]
        self.workers = [each.worker() for each in self.machines]
        while len(self.head.outrider("fleet", "status").wait().out.split("idle")) <= workers:
            time.sleep(1)

    def start(self, command: str) -> Process:
        budget = ("--budget-tokens", "100M")
        if command == "loop":
            return self.head.one_round(self.urls, *budget)
        return self.head.fleet("discover", self.urls, "--json", *budget)

    @property
    def tasks(self) -> int:
        return sum(each.err.count(" ends (passed)") for each in self.workers)


@contextmanager
def trial(repositories: int, workers: int, script: str = "") -> Iterator[Trial]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        yield Trial(Path(folder).resolve(), stack, repositories, workers, script)


def cpu(process: psutil.Process) -> float:
    """With that of the programs that it has run."""
    return sum(process.cpu_times()[:4])


def throughput(command: str, each: int) -> None:
    """From the coordinator's start to its summary. Each worker has as many repositories in both runs."""
    rates = []
    for workers in (1, 8):
        with trial(each * workers, workers, f"time.sleep({AGENT_SECONDS})") as fleet:
            began, _ = time.monotonic(), psutil.cpu_percent()
            report = fleet.start(command).wait(seconds=7200).json()
            seconds, found = time.monotonic() - began, report["repositories"]
            done = sum(bool(e["proposals"]) and all(i["state"] == "merged" for i in e["issues"]) for e in found)
            rates.append(done / seconds)
            print(
                f"{workers} workers: {done} of {len(found)} repositories, {fleet.tasks} tasks, {seconds:.0f} s; "
                f"the machine's cores {psutil.cpu_percent():.0f}% busy"
            )
    print(f"{rates[1] / rates[0]:.2f} x")


def cost(command: str, sizes: list[int], most_tasks: int) -> None:
    """From the first task's end, so that the start is not spread over the tasks. The agent takes no time."""
    costs = []
    for size in sizes:
        with trial(size, 2) as fleet:
            began, run, samples = time.monotonic(), fleet.start(command), []
            own, server = psutil.Process(run.popen.pid), psutil.Process(fleet.postgres.process.pid)
            while run.popen.poll() is None and (tasks := fleet.tasks) < most_tasks:
                with suppress(psutil.Error):
                    database = sum(map(cpu, [server, *server.children()]))
                    samples += [(tasks, time.monotonic(), cpu(own), database, own.memory_info().rss)] * bool(tasks)
                time.sleep(0.25)
            tasks, seconds, spent, database, _ = (b - a for a, b in zip(samples[0], samples[-1], strict=True))
            costs.append(spent / tasks)
            print(
                f"{size:5} repositories: first task after {samples[0][1] - began:.0f} s, {tasks} more in "
                f"{seconds:.0f} s; for each, {1000 * spent / tasks:.0f} ms of the coordinator's CPU and "
                f"{1000 * database / tasks:.0f} ms of PostgreSQL's; {max(each[4] for each in samples) / 1e6:.0f} MB"
            )
    print(f"{costs[-1] / costs[0]:.2f} x")


def blows(count: int, repositories: int, seed: int) -> None:
    """At random moments a worker is killed or frozen, the database crashes, or the coordinator is killed."""
    chance, dealt = random.Random(seed), Counter[str]()
    with trial(repositories, 3, "time.sleep(0.5)") as fleet:
        fleet.head.as_coordinator(takeover_sec=5)
        run = fleet.start("loop")
        while dealt.total() < count:
            time.sleep(chance.uniform(1, 9))
            if run.popen.poll() is not None:
                break
            at, blow = chance.randrange(3), chance.choice(["killed worker", "frozen worker", "database", "coordinator"])
            dealt[blow] += 1
            if blow == "database":
                fleet.postgres.crash()
                time.sleep(chance.uniform(0, 3))
                fleet.postgres.start()
            elif blow == "frozen worker":
                fleet.workers[at].signal_all(signal.SIGSTOP)
                time.sleep(chance.uniform(3, 10))
                fleet.workers[at].signal_all(signal.SIGCONT)
            else:
                (victim := run if blow == "coordinator" else fleet.workers[at]).signal_all(signal.SIGKILL)
                victim.popen.wait()
            # One that was still starting when the database went has refused to start.
            fleet.workers = [
                m.worker() if w.popen.poll() else w for m, w in zip(fleet.machines, fleet.workers, strict=True)
            ]
            run = fleet.start("loop") if run.popen.poll() else run
        report = run.wait(seconds=3600).json()
        whole = sum(
            bool(e["sandbox"]) and shipped(e) == ["Add the spec of round 1", TWICE] for e in report["repositories"]
        )
        calls = [call for each in fleet.machines for call in each.agents.calls()]
        prompts = sum(estimate(each["prompt"]) for each in calls)
        print(f"{dict(dealt)}: {whole} of {repositories} sandboxes have exactly their spec and their fix")
        print(f"{len(calls)} calls, whose prompts took {prompts:,} tokens; {report['tokens']:,} were charged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["throughput", "cost", "blows"])
    parser.add_argument("--command", choices=["loop", "discover"], default="loop")
    parser.add_argument("--each", type=int, default=4, help="repositories for each worker")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 1000])
    parser.add_argument("--tasks", type=int, default=300, help="after which a run is cut short")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    os.environ |= {f"GIT_{who}_{what}": "benchmark" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    if given.what == "throughput":
        throughput(given.command, given.each)
    elif given.what == "blows":
        blows(40, 60, given.seed)
    else:
        cost(given.command, given.sizes, given.tasks)


if __name__ == "__main__":
    main()
