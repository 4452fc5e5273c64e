"""Hands the page's requests, which arrive as JSON through Gradio, to its routes in this process.

Gradio's queue and our `Gate` see none of them, so their sizes are checked here.
"""

import json
from base64 import b64decode, b64encode
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypedDict
from urllib.parse import unquote

import anyio
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.types import ASGIApp, Message, Scope

from cirplant_core.errors import log

from ..web.gate import is_from_another_site
from ..web.limits import MEGABYTE, Limits, Refusal

_MOST_CALLS = 24  # In one batch, as in ui/guest/pictures.js.
_LARGEST_REPLY_BYTES = 200 * MEGABYTE  # A reply is held whole, here and in the browser.
_THUMBNAIL_PATH = "/api/thumbnail"
_ZIP_PATH = "/api/shortlist/zip"
_PASSED_HEADERS = ("content-type", "x-visitor")
_PrintableAscii = Annotated[str, Field(pattern=r"^[ -~]*$", max_length=16_000)]


class Call(BaseModel):
    """One request, as ui/guest/requests.js packs it."""

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    address: Annotated[str, Field(pattern=r"^api/[ -~]*$", max_length=16_000)]
    headers: dict[str, _PrintableAscii] = {}
    body: str = ""  # In base64.

    @property
    def path(self) -> str:
        return "/" + unquote(self.address.partition("?")[0])

    @property
    def query(self) -> str:
        return self.address.partition("?")[2]


class Reply(TypedDict):
    status: int
    headers: dict[str, str]
    body: str  # In base64.


_BATCH = TypeAdapter[list[Call]](Annotated[list[Call], Field(min_length=1, max_length=_MOST_CALLS)])


class Tunnel:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits
        self._zipping = anyio.Semaphore(1)  # So that only one large reply is being put together.

    async def answer(self, batch: object, request: Any) -> list[Reply]:
        """A reply for each call of the batch, or else one refusal of them all.

        `request` is the HTTP request in which Gradio received it.
        """
        try:
            # Gradio lets other sites' pages call an app, and this one may hand out originals.
            if self._limits.is_for_the_owner and is_from_another_site(request):
                raise Refusal(403, "Another site's page may not call this app.")
            calls = _parse_batch(batch)
        except Refusal as refusal:
            return [_error_reply(refusal)]
        return [await self._answer_call(call) for call in calls]

    async def _answer_call(self, call: Call) -> Reply:
        try:
            exchange = _Exchange(self._decode_body(call))
            async with self._zipping if call.path == _ZIP_PATH else nullcontext():
                await self._app(_scope_of(call), exchange.receive, exchange.send)
            return exchange.reply()
        except Refusal as refusal:
            return _error_reply(refusal)
        except Exception:  # Gradio would tell the page only that there was no answer.
            log.exception("A request for %s failed.", call.path)
            return _error_reply(Refusal(500, "The server failed (500). Try again."))

    def _decode_body(self, call: Call) -> bytes:
        size = len(call.body.rstrip("=")) * 3 // 4
        self._limits.check_request_size(call.path, size)
        try:
            return b64decode(call.body, validate=True)
        except ValueError as error:
            raise Refusal(422, "The request is damaged. Reload the page.") from error


def _parse_batch(batch: object) -> list[Call]:
    try:
        calls = _BATCH.validate_python(batch)
    except ValidationError as error:
        raise Refusal(422, "The request is damaged. Reload the page.") from error
    if len(calls) > 1 and any(call.path != _THUMBNAIL_PATH for call in calls):
        raise Refusal(422, "Only thumbnails may be asked for together.")
    return calls


def _scope_of(call: Call) -> Scope:
    names = [name for name in _PASSED_HEADERS if name in call.headers]
    return {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "method": call.method,
        "path": call.path,
        "query_string": call.query.encode(),
        "headers": [(name.encode(), call.headers[name].encode()) for name in names],
    }


@dataclass
class _Exchange:
    """The server's end of one ASGI request: it gives the body, and collects the response."""

    request_body: bytes
    is_body_read: bool = False
    status: int = 500
    headers: dict[str, str] = field(default_factory=dict)
    content: bytearray = field(default_factory=bytearray)
    is_too_large: bool = False
    hung_up: anyio.Event = field(default_factory=anyio.Event)

    async def receive(self) -> Message:
        if not self.is_body_read:
            self.is_body_read = True
            return {"type": "http.request", "body": self.request_body}
        await self.hung_up.wait()
        return {"type": "http.disconnect"}

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            for name, value in message["headers"]:
                self.headers[name.decode("latin-1")] = value.decode("latin-1")
            return
        part = message.get("body", b"")
        if len(self.content) + len(part) > _LARGEST_REPLY_BYTES:
            self.is_too_large = True
            self.hung_up.set()  # Which ends a streamed response.
        else:
            self.content += part

    def reply(self) -> Reply:
        if self.is_too_large:
            megabytes = _LARGEST_REPLY_BYTES // MEGABYTE
            raise Refusal(413, f"A download here may have {megabytes} MB. Take fewer pictures.")
        return Reply(status=self.status, headers=self.headers, body=_base64(self.content))


def _error_reply(refusal: Refusal) -> Reply:
    content = json.dumps({"error": str(refusal)}).encode()
    headers = {"content-type": "application/json"}
    return Reply(status=refusal.status, headers=headers, body=_base64(content))


def _base64(content: bytes | bytearray) -> str:
    return b64encode(content).decode()
