"""An HTTP server on a free port of loopback."""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client that gives up closes its connection."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] == "chunked" and (size := int(self.rfile.readline(), 16) + 2):
            body += self.rfile.read(size)[:-2]
            if size == 2:
                break
        status, headers, answer = self.server.owner.respond(self.command, self.path, self.headers, body)
        if not isinstance(answer, Iterator):
            data = answer if isinstance(answer, bytes | str) else json.dumps(answer)
            data = data.encode() if isinstance(data, str) else data
            headers, answer = {"Content-Length": len(data), **headers}, [data]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in answer:
            self.wfile.write(piece)

    do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass


class Server:
    """`respond` gives a status, headers and a body: text, bytes, JSON's values, or an iterator of bytes."""

    def __init__(self):
        self.closing = threading.Event()
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.owner = self
        self.port = self._listener.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._listener.shutdown()
        self._listener.server_close()


class Site(Server):
    def __init__(self):
        super().__init__()
        self.pages, self.requests = {}, []

    def serve(self, path, body, kind="text/html", status=200, **headers):
        self.pages[path] = status, {"Content-Type": kind, **headers}, body
        return self.url + path

    def respond(self, method, path, headers, body):
        self.requests.append((path, dict(headers)))
        return self.pages.get(path, (404, {}, ""))
