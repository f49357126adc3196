"""One client's connection: lines of JSON-RPC, which are MCP's or the one request of `$OUTRIDER_RUN`.

The MCP library is not used, since it would take a second to load and an event loop to serve this one tool.
"""

import json
import socket
import threading
from contextlib import suppress
from typing import Any

from outrider.agents.records import RUN_SERVER, RUN_TOOL
from outrider.agents.run_tool.client import RUN_METHOD
from outrider.agents.run_tool.commands import Commands

Json = dict[str, Any]

_TOOL = {
    "name": RUN_TOOL,
    "description": "Run a shell command line in the root of the repository, and get its exit status and output. "
    "It runs in the same environment as the tests that will judge your work, with the project's dependencies. "
    "Use it to run tests, to see `git diff`, and to delete or rename files (`rm`, `mv`). "
    "There is no network and no standard input, git can't commit, and nothing keeps running afterwards.",
    "inputSchema": {
        "type": "object",
        "properties": {"command": {"type": "string", "description": "Such as: pytest -q tests/test_x.py"}},
        "required": ["command"],
    },
}
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")  # of MCP, which agree on all that is used here
_LONGEST_REQUEST = 1024 * 1024
_MOST_WAITING = 32
_START_SHOWN, _END_SHOWN = 4_000, 20_000  # characters; the CLIs cut longer output, and some drop its end
_BAD_REQUEST, _UNKNOWN_METHOD, _BAD_PARAMETERS = -32600, -32601, -32602


class Session:
    def __init__(self, connection: socket.socket, commands: Commands) -> None:
        self._connection, self._commands = connection, commands
        self._sending = threading.Lock()
        self._is_over = False
        self._runs: dict[str | int, tuple[threading.Thread, threading.Event]] = {}  # by the id of the request

    def serve(self) -> None:
        """Until either side hangs up. Its commands have then ended."""
        with self._connection, self._connection.makefile("rb") as lines:
            with suppress(OSError):
                while line := lines.readline(_LONGEST_REQUEST):
                    if len(line) < _LONGEST_REQUEST:
                        self._receive(line)
                        continue
                    while line and not line.endswith(b"\n"):
                        line = lines.readline(_LONGEST_REQUEST)
                    self._refuse(None, _BAD_REQUEST, "the request is over 1 MB: put the command in a file")
            self.hang_up()
            for thread, _ in self._runs.values():
                thread.join()

    def hang_up(self) -> None:
        self._is_over = True
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as key}}:
                if key in self._runs:
                    self._runs[key][1].set()
            case {"method": str(method), "id": str() | int() as key}:
                parameters = message.get("params")
                self._answer(key, method, parameters if isinstance(parameters, dict) else {})
            case {"method": str()}:
                pass  # no other notification matters here
            case _:
                self._refuse(None, _BAD_REQUEST, "a request is one line of JSON-RPC")

    def _answer(self, key: str | int, method: str, parameters: Json) -> None:
        if method == "initialize":
            asked = parameters.get("protocolVersion")
            version, about = asked if asked in _VERSIONS else _VERSIONS[-1], {"name": RUN_SERVER, "version": "1"}
            self._send(key, result={"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about})
        elif method == "ping":
            self._send(key, result={})
        elif method == "tools/list":
            self._send(key, result={"tools": [_TOOL]})
        elif method == "tools/call" and parameters.get("name") != RUN_TOOL:
            self._refuse(key, _BAD_PARAMETERS, f"the only tool is `{RUN_TOOL}`")
        elif method in ("tools/call", RUN_METHOD):
            self._start(key, method, parameters)
        else:
            self._refuse(key, _UNKNOWN_METHOD, "there is no such method")

    def _start(self, key: str | int, method: str, parameters: Json) -> None:
        """In a thread, so that this one sees the client cancel it or go away."""
        self._runs = {other: run for other, run in self._runs.items() if run[0].is_alive()}
        if key in self._runs or len(self._runs) >= _MOST_WAITING:
            self._refuse(key, _BAD_REQUEST, "wait for the commands that you have sent")
            return
        cancelled = threading.Event()
        thread = threading.Thread(target=self._run, args=(key, method, parameters, cancelled))
        thread.start()
        self._runs[key] = thread, cancelled

    def _run(self, key: str | int, method: str, parameters: Json, cancelled: threading.Event) -> None:
        def should_stop() -> bool:
            return self._is_over or cancelled.is_set()

        result: Json
        if method == RUN_METHOD:
            status, output = self._commands.run(parameters.get("command"), parameters.get("folder"), should_stop)
            result = {"status": status, "output": output}
        else:
            arguments = parameters.get("arguments")
            command = arguments.get("command") if isinstance(arguments, dict) else None
            status, output = self._commands.run(command, None, should_stop)
            # A test that fails is an answer, and no error of the tool's.
            result = {"content": [{"type": "text", "text": f"Exit status {status}\n{_abridged(output)}"}]}
        if not should_stop():
            self._send(key, result=result)

    def _refuse(self, key: str | int | None, code: int, message: str) -> None:
        self._send(key, error={"code": code, "message": message})

    def _send(self, key: str | int | None, **outcome: Json) -> None:
        with self._sending, suppress(OSError):
            self._connection.sendall(json.dumps({"jsonrpc": "2.0", "id": key, **outcome}).encode() + b"\n")


def _abridged(output: str) -> str:
    left_out = len(output) - _START_SHOWN - _END_SHOWN
    if left_out <= 0:
        return output
    return f"{output[:_START_SHOWN]}\n[{left_out:,} characters are left out]\n{output[-_END_SHOWN:]}"
