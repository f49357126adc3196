"""Serving the page, its documents and its decisions to whoever has the address that was printed."""

import hashlib
import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route

from outrider.base.errors import UsageError
from outrider.serve.dashboard.decisions import Decisions
from outrider.serve.dashboard.documents import Documents
from outrider.serve.dashboard.page import page
from outrider.serve.dashboard.visitors import is_own_visitor

_HOST, _USUAL_PORT = "127.0.0.1", 7337
_LONGEST_DECISION = 100_000  # bytes
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(documents: Documents, decisions: Decisions, port: int | None, on_address: Callable[[str], None]) -> None:
    # It is part of the path. A cookie would be sent to every other server on this host, whatever its port.
    secret = secrets.token_hex(16)

    async def guard(request: Request, respond: RequestResponseEndpoint) -> Response:
        if refusal := await run_in_threadpool(_refusal, request, secret):
            return _error(403, refusal)
        return await respond(request)

    # Without the check of the Host header, any site could read it by pointing its own name at this address.
    own_names = Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    routes = [Mount(f"/{secret}", routes=_routes(documents, decisions))]
    app = Starlette(routes=routes, middleware=[own_names, Middleware(BaseHTTPMiddleware, dispatch=guard)])
    # With proxy headers, a visitor could name another's address as its own.
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=30, proxy_headers=False)
    with _listening(port) as listener:
        on_address(f"http://{_HOST}:{listener.getsockname()[1]}/{secret}/")
        _Server(config, decisions).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, decisions: Decisions) -> None:
        super().__init__(config)
        self._decisions = decisions

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """The server waits for its requests, so their tests must end first."""
        self._decisions.halt.set()
        super().handle_exit(sig, frame)


def _routes(documents: Documents, decisions: Decisions) -> list[Route]:
    def home(request: Request) -> Response:
        return Response(page(documents), headers=_HEADERS, media_type="text/html")

    def document(request: Request) -> Response:
        data = documents.get(request.path_params["name"])
        headers = _HEADERS | {"ETag": f'"{hashlib.sha256(data).hexdigest()[:20]}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(data, headers=headers, media_type="application/json")

    async def decide(request: Request) -> Response:
        # No form can send this type, and no other site's script may without asking first.
        if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() != "application/json":
            return _error(415, "A decision is sent as application/json.")
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _LONGEST_DECISION:
                return _error(413, f"That is over the limit of {_LONGEST_DECISION:,} bytes: shorten it.")
        return Response(await run_in_threadpool(decisions.make, body), headers=_HEADERS, media_type="application/json")

    return [Route("/", home), Route("/documents/{name:path}", document), Route("/decisions", decide, methods=["POST"])]


def _refusal(request: Request, secret: str) -> str:
    """It is "" for a request that may be answered."""
    first_part = request.scope["path"].removeprefix("/").partition("/")[0]
    if not secrets.compare_digest(first_part.encode(errors="replace"), secret.encode()):
        return "Open the whole address that `outrider dashboard` printed. It is another at each start."
    if _is_from_another_site(request):
        return "This dashboard answers only its own page."
    # An address can be seen by others, as in the command line that opens a browser.
    if not is_own_visitor(request.scope["client"], request.scope["server"]):
        return "This dashboard answers only the user who started it. `outrider dashboard --export FILE` makes a copy."
    return ""


def _is_from_another_site(request: Request) -> bool:
    """A link may lead to the page, as from a terminal that runs in a browser."""
    headers = request.headers
    own = f"http://{headers.get('Host')}"
    is_a_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    is_foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    return headers.get("Origin", own) != own or (is_foreign and not is_a_link)


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code=status, headers=_HEADERS)


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, _USUAL_PORT))
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError as error:
        raise UsageError(f"Port {port} can't be used ({os.strerror(error.errno or 0)}): give another --port.") from None
