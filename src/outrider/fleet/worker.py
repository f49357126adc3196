"""A worker: it keeps a number of slots alive, and lends them its heartbeat."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from outrider.base.clock import doubled
from outrider.base.config import users_settings
from outrider.base.config.settings import Settings
from outrider.base.confinement import DATABASE_LOGIN, require_confinement
from outrider.base.errors import OutriderError, UsageError
from outrider.base.progress import Say
from outrider.base.wording import counted
from outrider.fleet.board import fleet_database
from outrider.fleet.slot import Parting, SlotOrders
from outrider.fleet.trusted import anchored
from outrider.loop.database import Database, require_database
from outrider.loop.preflight import require_a_writer, require_all
from outrider.loop.statuses import Halt, Status

_TICK_SECONDS, _LONGEST_WAIT, _STEADY_SECONDS, _LEAVING_SECONDS = 0.2, 30, 60, 20


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def work(jobs: int, unconfined: bool, halt: threading.Event, say: Say) -> None:
    settings, database = users_settings(say), fleet_database()
    require_all([require_database, lambda: require_confinement(settings.confinement, unconfined)])
    try:
        require_a_writer(settings, Path.cwd(), say)
    except UsageError as error:
        say(f"{error} Until then, this worker is of use only to `fleet discover`.")
    say(f"Worker {process_name()} takes {counted(jobs, 'task')} at once from {database.name}.")
    with Worker(database, settings, jobs, unconfined, say) as worker:
        while not worker.failure and not halt.is_set():
            time.sleep(_TICK_SECONDS)
    if worker.failure:
        raise OutriderError(f"This worker has left, since {worker.failure.rstrip('.')}. Mend that, and start it again.")


class _Place:
    """For one slot after another."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.started = self.not_before = 0.0
        self.short_lives = self.rests = 0  # in a row


class Worker:
    def __init__(
        self, database: Database, settings: Settings, jobs: int, unconfined: bool, say: Say, is_quiet: bool = False
    ) -> None:
        agents = {name: anchored(agent) for name, agent in settings.agents.items()}
        researchers = {name: anchored(researcher) for name, researcher in settings.researchers.items()}
        settings = replace(settings, agents=agents, researchers=researchers, profile=None)
        self._orders = SlotOrders(
            database=database.url, worker=process_name(), settings=settings, unconfined=unconfined, is_quiet=is_quiet
        )
        self._say, self._places = say, [_Place() for _ in range(jobs)]
        self._thread = threading.Thread(target=self._keep_tending, daemon=True)
        self._ended = threading.Event()
        self.failure = ""  # why its agents are of no use

    def __enter__(self) -> "Worker":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def _keep_tending(self) -> None:
        while not self._ended.is_set():
            for place in self._places:
                self._tend(place)
            self._ended.wait(_TICK_SECONDS)
        processes = [place.process for place in self._places if place.process]
        for popen in processes:
            assert popen.stdin
            popen.stdin.close()
        deadline = time.monotonic() + _LEAVING_SECONDS
        for popen in processes:
            with suppress(subprocess.TimeoutExpired):
                popen.wait(max(0, deadline - time.monotonic()))
            with popen:
                popen.kill()

    def _tend(self, place: _Place) -> None:
        if not (process := place.process):
            if time.monotonic() >= place.not_before:
                place.process, place.started = self._start(place), time.monotonic()
        elif process.poll() is None:
            assert process.stdin
            with suppress(OSError):
                process.stdin.write(b"\n")
        else:
            assert process.stdout
            with process:
                said = process.stdout.read()
            place.process = None
            died = Parting(Halt(Status.ERROR, f"it ended with status {process.returncode}"))
            self._after(place, msgspec.json.decode(said, type=Parting) if said else died)

    def _after(self, place: _Place, parting: Parting) -> None:
        is_short = not parting.rests and time.monotonic() - place.started < _STEADY_SECONDS
        place.short_lives, place.rests = place.short_lives + 1 if is_short else 0, parting.rests
        place.not_before = time.monotonic() + doubled(_TICK_SECONDS, place.short_lives, _LONGEST_WAIT)
        if (halt := parting.halt) and halt.status == Status.AGENTS_UNAVAILABLE:
            self.failure = halt.detail or "no agent that can edit files is in use"
            self._ended.set()
        elif halt and halt.status == Status.ERROR:
            self._say(f"One of this worker's processes is started again, since {halt.detail}.")

    def _start(self, place: _Place) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "outrider.fleet.slot"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name not in DATABASE_LOGIN},
            start_new_session=True,  # Ctrl-C is for the worker to pass on
        )
        assert process.stdin
        with suppress(OSError):
            process.stdin.write(msgspec.json.encode(replace(self._orders, rests=place.rests)) + b"\n")
        os.set_blocking(process.stdin.fileno(), False)  # one that is frozen must not hold up the others' heartbeat
        return process
