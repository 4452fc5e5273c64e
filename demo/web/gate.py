"""The first thing that every request meets: who may ask, how much, and which routes exist."""

import base64
import hashlib
import hmac
import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cirplant_core.storage.files import database_url

from .limits import MEGABYTE, refusal
from .origins import has_local_host, is_from_another_site, is_from_this_machine

# Gradio's other routes take uploads, serve files and proxy addresses. We need none of them.
_GRADIO = re.compile(
    r"/config/?|/gradio_api/(info/?|queue/(join|data)|cancel|reset/?|(call|heartbeat)/[\w/-]+)"
)
STARTUP = "/gradio_api/startup-events"  # Gradio's launch calls this, with no password.
_CLIENT_CALLS = "/gradio_api/queue/join"
_SMALL_BODY = 100_000
_COOKIE = "cirplant-login"
_ANOTHER_SITE = (
    "Another site's page may not call this app. If this is the app's own page behind a proxy, "
    "have the proxy pass on the Host header."
)
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "script-src 'self' 'unsafe-eval'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _login_token(auth: str) -> str:
    """The same on every server and after a restart, and void once the password changes."""
    return hashlib.pbkdf2_hmac("sha256", auth.encode(), _COOKIE.encode(), 100_000).hex()


def _invalid_image(message: str) -> Response:
    """The one form of refusal whose words `gradio_client` passes on to its caller."""
    problem = {"__type__": "validate", "is_valid": False, "parameter_name": "image"}
    return JSONResponse({"error": message, "detail": [problem | {"message": message}]}, 422)


@dataclass
class Gate:
    pages: ASGIApp
    gradio: ASGIApp
    upload_bytes: int
    auth: str | None  # USER:PASSWORD
    local_only: bool
    listening_on: str = "127.0.0.1"
    owners_pages: ASGIApp | None = None  # For this machine, while `pages` are for visitors.

    def __post_init__(self) -> None:
        self._session = _login_token(self.auth) if self.auth else ""
        self._api = self.gradio
        if url := database_url():
            from .relay import Relay

            self._api = Relay(self.gradio, url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.gradio(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope, receive)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-cache")
            await send(message)

        app = await self._app_for(request)
        return await app(scope, receive, send_guarded)

    async def _app_for(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if is_from_another_site(request):
            return refusal(403, _ANOTHER_SITE)
        if path == STARTUP:
            return self.gradio
        if self.local_only and not has_local_host(request, self.listening_on):
            return refusal(403, "Open this as localhost. Behind a proxy, use --auth or --public.")
        if answer := self._too_large(request) or await self._not_admitted(request):
            return answer
        if _GRADIO.fullmatch(path):
            return self._api
        if self.owners_pages and is_from_this_machine(request, self.listening_on):
            return self.owners_pages
        return self.pages

    def _too_large(self, request: Request) -> Response | None:
        path, length = request.scope["path"], request.headers.get("content-length", "0")
        if "transfer-encoding" in request.headers:
            return refusal(411, "Send the request with its length.")
        if path == "/api/uploads" or path.startswith("/gradio_api/"):
            inflated = 1 if path == "/api/uploads" else 1.4  # The API takes base64.
            if int(length) > inflated * self.upload_bytes:
                most = self.upload_bytes // MEGABYTE
                message = f"The upload is over the limit of {most} MB. Use a smaller one."
                return _invalid_image(message) if path == _CLIENT_CALLS else refusal(413, message)
        elif int(length) > _SMALL_BODY:
            return refusal(413, "The request is too large. Shorten the text.")
        return None

    async def _not_admitted(self, request: Request) -> Response | None:
        if self.auth is None or same(request.cookies.get(_COOKIE, ""), self._session):
            return None
        basic = f"Basic {base64.b64encode(self.auth.encode()).decode()}"
        if same(request.headers.get("authorization", ""), basic):
            return None
        if request.method == "POST" and request.scope["path"] == "/login":  # gradio_client's way.
            form = parse_qs((await request.body()).decode(errors="replace"))
            if same(":".join(form.get("username", []) + form.get("password", [])), self.auth):
                welcome = JSONResponse({"success": True})
                welcome.set_cookie(_COOKIE, self._session, httponly=True, samesite="strict")
                return welcome
        challenge = refusal(401, "This app needs its user name and password.")
        challenge.headers["www-authenticate"] = 'Basic realm="cirplant", charset="UTF-8"'
        return challenge
