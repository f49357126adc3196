"""The agent's end of the socket. A copy runs in its confinement, so this needs only the standard library.

client.py mcp            joins standard input and output to the socket, which speaks MCP
client.py run WORD…      has the words run, prints their output, and exits with their status
"""

# It starts for every command, so it does without `pathlib`, which is slow to import.
import json
import os
import shlex
import socket
import sys
import threading

SOCKET = "socket"  # beside the copy
RUN_METHOD = "outrider/run"
NOT_RUN = 125  # as with `env` and `timeout`, when the fault is not the command's


def _connect() -> socket.socket:
    os.chdir(os.path.dirname(__file__))  # the whole path may be too long for a socket's address
    channel = socket.socket(socket.AF_UNIX)
    channel.connect(SOCKET)
    return channel


def _relay() -> int:
    channel = _connect()

    def send() -> None:
        while data := os.read(0, 1 << 16):
            channel.sendall(data)
        channel.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    while data := channel.recv(1 << 16):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    return 0


def _run(words: list[str]) -> int:
    if not words:
        return _fail("""give a command, as in "$OUTRIDER_RUN" pytest -q, or "$OUTRIDER_RUN" 'cd web && npm test'""")
    wanted = {"command": words[0] if len(words) == 1 else shlex.join(words), "folder": os.getcwd()}
    with _connect() as channel:
        channel.sendall(json.dumps({"id": 1, "method": RUN_METHOD, "params": wanted}).encode() + b"\n")
        line = channel.makefile("rb").readline()
    if not line.endswith(b"\n"):
        return _fail("the call ended before the command did")
    reply = json.loads(line)
    if "error" in reply:
        return _fail(reply["error"]["message"])
    sys.stdout.buffer.write(reply["result"]["output"].encode(errors="replace"))
    return int(reply["result"]["status"])


def _fail(message: str) -> int:
    sys.stderr.write(f"OUTRIDER_RUN: {message}\n")
    return NOT_RUN


if __name__ == "__main__":
    try:
        sys.exit(_relay() if sys.argv[1] == "mcp" else _run(sys.argv[2:]))
    except OSError as error:
        sys.exit(_fail(f"Outrider could not be asked ({error}); it runs commands only during the agent's call"))
