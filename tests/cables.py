"""Cables into a network namespace that has only its own loopback: each carries one port through a socket file.

python cables.py FOLDER PORT,PORT COMMAND...    plugs in their inner ends, and runs the command
"""

import socket
import subprocess
import sys
import threading
from contextlib import suppress


def relay(listener, family, address):
    def carry(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def serve(near):
        with near, socket.socket(family) as far, suppress(OSError):
            far.connect(address)
            (far if family == socket.AF_INET else near).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            (back := threading.Thread(target=carry, args=(far, near), daemon=True)).start()
            carry(near, far)
            back.join()

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return listener


def outer_end(folder, port):
    listener = socket.create_server(f"{folder}/{port}", family=socket.AF_UNIX)
    return relay(listener, socket.AF_INET, ("127.0.0.1", port))


if __name__ == "__main__":
    for each in sys.argv[2].split(","):
        relay(socket.create_server(("127.0.0.1", int(each))), socket.AF_UNIX, f"{sys.argv[1]}/{each}")
    sys.exit(subprocess.call(sys.argv[3:]))
