"""The first thing that every request meets: who may ask, how much, and which routes exist."""

import base64
import hashlib
import hmac
import os
import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cirplant_core.storage import database_url

from ..hosting.launcher import is_loopback
from .limits import Limits, Refusal, error_response, upload_too_large
from .static_files import PAGE_PATHS

GRADIO_STARTUP = "/gradio_api/startup-events"  # Gradio's launch calls this, with no password.
# Gradio's other routes take uploads, serve files and proxy addresses. We need none of them.
_GRADIO_ROUTES = re.compile(
    r"/config/?|/gradio_api/(info/?|queue/(join|data)|cancel|reset/?|(call|heartbeat)/[\w/-]+)"
)
_GRADIO_CLIENT_CALLS = "/gradio_api/queue/join"
_BASE64_GROWTH = 1.4  # The API takes an upload as base64, which is larger than the file.
_LOGIN_COOKIE = "cirplant-login"
_SECURITY_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "script-src 'self' 'unsafe-eval'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}
_ANOTHER_SITE = (
    "Another site's page may not call this app. If this is the app's own page behind a proxy, "
    "have the proxy pass on the Host header."
)
_NOT_LOCAL = "Open this as localhost. Behind a proxy, use --auth or --public."

# Names are compared as text. Other spellings of a loopback address, such as [::ffff:127.0.0.1],
# are ones at which Gradio lets every site read its replies.
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_PORT = re.compile(r":[0-9]+\Z")
_DEFAULT_PORT = re.compile(r":(80|443)\Z")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


@dataclass
class Gate:
    """An ASGI app that refuses a request, or hands it to our pages or to Gradio."""

    pages: ASGIApp
    gradio: ASGIApp
    upload_bytes: int  # The largest file that may be uploaded.
    auth: str | None  # USER:PASSWORD
    local_only: bool  # Whether the Host header must name this machine.
    listening_on: str = "127.0.0.1"
    owners_pages: ASGIApp | None = None  # For this machine, while `pages` are for visitors.

    def __post_init__(self) -> None:
        self._login_token = _login_token(self.auth) if self.auth else ""
        self._api = self.gradio
        url = database_url()
        if url:
            from .relay import Relay  # Here, since only servers that share a database need it.

            self._api = Relay(self.gradio, url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.gradio(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return

        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("cache-control", "no-cache")
            await send(message)

        app = await self._choose_app(Request(scope, receive))
        await app(scope, receive, send_with_security_headers)

    async def _choose_app(self, request: Request) -> ASGIApp:
        """Whatever should answer the request. A ready response is an ASGI app too."""
        path = request.scope["path"]
        if is_from_another_site(request):
            return error_response(403, _ANOTHER_SITE)
        if path == GRADIO_STARTUP:
            return self.gradio
        if self.local_only and not has_local_host(request, self.listening_on):
            return error_response(403, _NOT_LOCAL)
        size_refusal = self._check_size(request)
        if size_refusal:
            return size_refusal
        if not self._is_logged_in(request):
            return await self._log_in(request)
        if _GRADIO_ROUTES.fullmatch(path):
            return self._api
        if self.owners_pages and is_from_this_machine(request, self.listening_on):
            return self.owners_pages
        return self.pages

    def _check_size(self, request: Request) -> Response | None:
        """A refusal if the body is too large, judged before any of it is read."""
        if "transfer-encoding" in request.headers:
            return error_response(411, "Send the request with its length.")
        path = request.scope["path"]
        length = int(request.headers.get("content-length", "0"))
        if not path.startswith("/gradio_api/"):
            try:
                Limits(upload_bytes=self.upload_bytes).check_request_size(path, length)
            except Refusal as refusal:
                return error_response(refusal.status, str(refusal))
            return None

        if length <= _BASE64_GROWTH * self.upload_bytes:
            return None
        message = upload_too_large(self.upload_bytes)
        if path == _GRADIO_CLIENT_CALLS:
            return _invalid_image_response(message)
        return error_response(413, message)

    def _is_logged_in(self, request: Request) -> bool:
        if self.auth is None:
            return True
        if is_same_secret(request.cookies.get(_LOGIN_COOKIE, ""), self._login_token):
            return True
        credentials = base64.b64encode(self.auth.encode()).decode()
        return is_same_secret(request.headers.get("authorization", ""), f"Basic {credentials}")

    async def _log_in(self, request: Request) -> Response:
        """Accept the form with which `gradio_client` logs in, or else ask for the password."""
        if self.auth and request.method == "POST" and request.scope["path"] == "/login":
            body = await request.body()
            form = parse_qs(body.decode(errors="replace"))
            credentials = ":".join(form.get("username", []) + form.get("password", []))
            if is_same_secret(credentials, self.auth):
                welcome = JSONResponse({"success": True})
                welcome.set_cookie(
                    _LOGIN_COOKIE, self._login_token, httponly=True, samesite="strict"
                )
                return welcome
        challenge = error_response(401, "This app needs its user name and password.")
        challenge.headers["www-authenticate"] = 'Basic realm="cirplant", charset="UTF-8"'
        return challenge


def is_same_secret(given: str, expected: str) -> bool:
    """Compare in constant time, so that the timing gives nothing away."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _login_token(auth: str) -> str:
    """The cookie's value: the same on every server and after a restart, until `auth` changes."""
    return hashlib.pbkdf2_hmac("sha256", auth.encode(), _LOGIN_COOKIE.encode(), 100_000).hex()


def _invalid_image_response(message: str) -> Response:
    """The one form of refusal whose words `gradio_client` passes on to its caller."""
    problem = {
        "__type__": "validate",
        "is_valid": False,
        "parameter_name": "image",
        "message": message,
    }
    return JSONResponse({"error": message, "detail": [problem]}, 422)


def has_local_host(request: Request, listening_on: str) -> bool:
    """Whether the Host header names this machine.

    Another site can point its own name at 127.0.0.1, but the header then gives that away.
    """
    host = _PORT.sub("", request.headers.get("host", "").lower())
    return host in _LOCAL_HOSTS or (host == listening_on and is_loopback(host))


def is_from_this_machine(request: Request, listening_on: str) -> bool:
    """Whether it comes straight from a program on this machine.

    A share link's tunnel connects from loopback too, but as a proxy and under the link's name.
    """
    if request.client is None or not is_loopback(request.client.host):
        return False
    is_forwarded = any(name in request.headers for name in _PROXY_HEADERS)
    return has_local_host(request, listening_on) and not is_forwarded


def is_from_another_site(request: Request) -> bool:
    """Whether a browser sent it for a page that is not ours. Another port is another site.

    Browsers set Sec-Fetch-Site, except over plain HTTP to another machine. There, Origin comes with
    every request that may change something or whose reply may be read. Programs send neither.
    """
    headers = request.headers
    origin = headers.get("origin")
    opens_a_page = request.method in ("GET", "HEAD") and request.scope["path"] in PAGE_PATHS
    if opens_a_page and origin is None:
        return False  # A link or a Space's frame. These pages hold no data until they ask for it.
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    if origin is None:
        return False
    origin_host = origin.partition("://")[2]
    return _normalised_host(origin_host) not in _own_hosts(headers)


def _own_hosts(headers: Headers) -> set[str]:
    """The names that a browser may know us by. No other site can make it send these headers."""
    comma_separated = [
        headers.get("host", ""),
        headers.get("x-forwarded-host", ""),
        os.environ.get("SPACE_HOST", ""),
    ]
    hosts = ",".join(comma_separated).split(",")
    return {_normalised_host(host) for host in hosts} - {""}


def _normalised_host(host: str) -> str:
    return _DEFAULT_PORT.sub("", host.strip().lower())
