"""The socket on which one call's commands arrive, and the programs through which the agent reaches it."""

import os
import shlex
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector

from outrider.agents.records import RunCommand, RunTool
from outrider.agents.run_tool import client
from outrider.agents.run_tool.commands import Commands
from outrider.agents.run_tool.session import Session

# Not a virtual environment's, which may lie in the checkout that the agent can't see.
INTERPRETER = os.path.realpath(getattr(sys, "_base_executable", sys.executable))

_LONGEST_ADDRESS = 103  # bytes, on macOS; Linux allows four more
_MOST_CLIENTS = 32


def install(folder: Path) -> RunTool:
    """Makes the folder, with the agent's end of the socket in it."""
    folder.mkdir()
    start = [INTERPRETER, "-IS", str(shutil.copyfile(client.__file__, folder / "client.py"))]
    program = folder / "run"
    program.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(start)} run "$@"\n'))
    program.chmod(0o700)
    return RunTool(program, [*start, "mcp"])


@contextmanager
def serving(tool: RunTool, run_command: RunCommand, root: Path) -> Iterator[None]:
    """When the block ends, a command that still runs is stopped and waited for."""
    bell, rope = socket.socketpair()  # closing a listener does not wake the thread that waits on it
    with bell, rope, socket.socket(socket.AF_UNIX) as listener:
        _bind(listener, tool.program.with_name(client.SOCKET))
        listener.listen(128)
        listener.setblocking(False)
        thread = threading.Thread(target=_accept, args=(listener, bell, Commands(run_command, root)))
        thread.start()
        try:
            yield
        finally:
            rope.close()
            thread.join()


def _bind(listener: socket.socket, path: Path) -> None:
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        listener.bind(str(path))
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        (link := Path(short, "link")).symlink_to(path.parent)
        listener.bind(str(link / path.name))


def _accept(listener: socket.socket, bell: socket.socket, commands: Commands) -> None:
    sessions: dict[threading.Thread, Session] = {}
    with DefaultSelector() as selector:
        selector.register(listener, EVENT_READ)
        selector.register(bell, EVENT_READ)
        while all(ready.fileobj is listener for ready, _ in selector.select()):
            sessions = {thread: session for thread, session in sessions.items() if thread.is_alive()}
            if len(sessions) >= _MOST_CLIENTS:
                next(iter(sessions)).join(0.05)  # the next client waits in the listener's queue
                continue
            with suppress(OSError):  # it has gone already
                connection, _ = listener.accept()
                connection.setblocking(True)
                session = Session(connection, commands)
                sessions[thread := threading.Thread(target=session.serve)] = session
                thread.start()
    for session in sessions.values():
        session.hang_up()
    for thread in sessions:
        thread.join()
