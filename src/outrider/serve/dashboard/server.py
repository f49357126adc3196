"""Serving the page and its documents to this user on this machine alone."""

import hashlib
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from outrider.base.errors import UsageError
from outrider.serve.dashboard.documents import Documents
from outrider.serve.dashboard.page import page
from outrider.serve.dashboard.visitors import is_own_visitor

_HOST, _USUAL_PORT = "127.0.0.1", 7337
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(documents: Documents, port: int | None, on_address: Callable[[str], None]) -> None:
    def home(request: Request) -> Response:
        return Response(page(documents), headers=_HEADERS, media_type="text/html")

    def document(request: Request) -> Response:
        data = documents.get(request.path_params["name"])
        headers = _HEADERS | {"ETag": f'"{hashlib.sha256(data).hexdigest()[:20]}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(data, headers=headers, media_type="application/json")

    # Without the check of the Host header, any site could read it by pointing its own name at this address.
    own_names = Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])
    own_user = Middleware(BaseHTTPMiddleware, dispatch=_refuse_other_users)
    routes = [Route("/", home), Route("/documents/{name:path}", document)]
    app = Starlette(routes=routes, middleware=[own_names, own_user])
    # With proxy headers, a visitor could name another's address as its own.
    config = uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2, proxy_headers=False)
    with _listening(port) as listener:
        on_address(f"http://{_HOST}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


async def _refuse_other_users(request: Request, respond: RequestResponseEndpoint) -> Response:
    if await run_in_threadpool(is_own_visitor, request.scope["client"], request.scope["server"]):
        return await respond(request)
    refusal = "This dashboard answers only the user who started it. `outrider dashboard --export FILE` makes a copy."
    return JSONResponse({"error": refusal}, status_code=403, headers=_HEADERS)


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, _USUAL_PORT))
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError as error:
        raise UsageError(f"Port {port} can't be used ({os.strerror(error.errno or 0)}): give another --port.") from None
