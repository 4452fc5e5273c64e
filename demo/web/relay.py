"""Lets any server give the reply to an API call that another server took.

A Gradio call is two requests: one hands in the arguments, and one listens for the reply. Gradio
keeps the reply in the first one's process. So that process listens for it itself, and leaves it
in the database, where the second request finds it.

Gradio has two protocols. `gradio_client` names a session, and listens for all its calls at once.
A caller with plain HTTP listens for one call, by its id. `plain` below says which is in use.
"""

import json
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.storage.database import server_state

from .limits import Refusal, error_response

_SESSION_CALL = "/gradio_api/queue/join"
_SESSION_REPLIES = "/gradio_api/queue/data"
_PLAIN_CALL = re.compile(r"/gradio_api/call/(v2/)?\w+/?")
_PLAIN_REPLY = re.compile(r"/gradio_api/call/(?:v2/)?\w+/(?P<call_id>\w+)")
_SESSION_NAME = re.compile(r"[ -~]{1,200}")
_HEARTBEAT_SECONDS = 5
_TIMEOUT_SECONDS = 30  # After this much silence, a server or the database is taken to be down.
_SHORTEST_POLL_SECONDS = 0.02
_LONGEST_POLL_SECONDS = 0.25
_LOST = "The server that took this call has stopped, or the database has. Call again."
_UNKNOWN = "There is no such call, or its reply has been collected."


class _Call(NamedTuple):
    session: str  # The caller's own name for it. Empty with plain HTTP.
    payload: dict[str, Any]  # The rest of the request's JSON, which only Gradio reads.


class _Collected(NamedTuple):
    events: str  # The replies that were ready, as server-sent events.
    is_last: bool  # Whether the caller has no call left.


@dataclass
class _GradioResponse:
    status: int = 500
    body: bytes = b""


class Relay:
    """An ASGI app in front of Gradio's. It passes calls' replies through the database."""

    def __init__(self, gradio: ASGIApp, database_url: str) -> None:
        self._gradio = gradio
        self._database = server_state(database_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            app = await self._choose_app(Request(scope, receive))
        except Refusal as error:
            app = error_response(error.status, str(error))
        except ClientDisconnect:
            return
        await app(scope, receive, send)

    async def _choose_app(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if request.method == "POST":
            if path == _SESSION_CALL:
                return await self._take_call(request, plain=False)
            if _PLAIN_CALL.fullmatch(path):
                return await self._take_call(request, plain=True)
        if request.method == "GET":
            if path == _SESSION_REPLIES:
                session = request.query_params.get("session_hash", "")
                return self._reply_stream(session, plain=False)
            plain_reply = _PLAIN_REPLY.fullmatch(path)
            if plain_reply:
                return self._reply_stream(plain_reply["call_id"], plain=True)
        return self._gradio

    async def _ask_gradio(
        self, request: Request, body: bytes = b"", **scope_changes: object
    ) -> _GradioResponse:
        """Send Gradio a request like this one, within the process. The response is uncompressed."""
        response = _GradioResponse()
        unread = [{"type": "http.request", "body": body}]
        dropped = (b"accept-encoding", b"content-length")
        headers = [(name, value) for name, value in request.scope["headers"] if name not in dropped]

        async def receive() -> Message:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        async def send(message: Message) -> None:
            response.status = message.get("status", response.status)
            response.body += message.get("body", b"")

        scope = {**request.scope, "headers": headers, **scope_changes}
        await self._gradio(scope, receive, send)
        return response

    # The first request: hand the call to Gradio, and store its reply.

    async def _take_call(self, request: Request, *, plain: bool) -> Response:
        call = _parse_call(await request.body(), plain=plain)
        # Each call gets a session to itself here, so that listening for it hears no other.
        own_session = secrets.token_hex(16)
        if not plain:
            call.payload["session_hash"] = own_session
        taken = await self._ask_gradio(request, json.dumps(call.payload).encode())
        response = Response(taken.body, taken.status, media_type="application/json")
        if taken.status != 200:
            return response

        call_id = json.loads(taken.body)["event_id"]
        caller = call.session or call_id
        try:
            await run_in_threadpool(self._database.add_call, call_id, caller)
        except DatabaseUnavailable as error:
            response = error_response(503, str(error))
        response.background = BackgroundTask(
            self._await_reply, request, call_id, own_session, plain=plain
        )
        return response

    async def _await_reply(
        self, request: Request, call_id: str, session: str, *, plain: bool
    ) -> None:
        path = f"{request.scope['path'].rstrip('/')}/{call_id}" if plain else _SESSION_REPLIES
        query = f"session_hash={session}".encode()
        async with anyio.create_task_group() as heartbeats:
            heartbeats.start_soon(self._store_heartbeats, call_id)
            stream = await self._ask_gradio(request, method="GET", path=path, query_string=query)
            heartbeats.cancel_scope.cancel()
        reply = _final_event(call_id, stream.body.decode(), plain=plain)
        await self._store_reply(call_id, reply)

    async def _store_heartbeats(self, call_id: str) -> None:
        """Show the other servers that this one is still working on the call."""
        while True:
            await anyio.sleep(_HEARTBEAT_SECONDS)
            with suppress(DatabaseUnavailable):
                await run_in_threadpool(self._database.update_call, call_id, None)

    async def _store_reply(self, call_id: str, reply: str) -> None:
        with anyio.move_on_after(_TIMEOUT_SECONDS):
            while True:
                with suppress(DatabaseUnavailable):
                    await run_in_threadpool(self._database.update_call, call_id, reply)
                    return
                await anyio.sleep(1)

    # The second request: send the replies as they appear in the database.

    def _reply_stream(self, caller: str, *, plain: bool) -> Response:
        events = self._reply_events(caller, plain=plain)
        return StreamingResponse(events, media_type="text/event-stream")

    async def _reply_events(self, caller: str, *, plain: bool) -> AsyncIterator[str]:
        """Poll until none of the caller's calls is left, or the database has been down too long."""
        began = time.monotonic()
        last_reached_database = began
        last_heartbeat = began
        now = began
        while now < last_reached_database + _TIMEOUT_SECONDS:
            with suppress(DatabaseUnavailable):
                collected = await run_in_threadpool(self._collect_replies, caller, plain=plain)
                last_reached_database = now
                if collected.is_last:
                    yield _last_events(caller, collected.events, plain=plain)
                    return
                if collected.events:
                    yield collected.events
            if now > last_heartbeat + _HEARTBEAT_SECONDS:  # A proxy closes a silent stream.
                yield _heartbeat_event(plain=plain)
                last_heartbeat = now
            pause = _SHORTEST_POLL_SECONDS + (now - began) / 10
            await anyio.sleep(min(pause, _LONGEST_POLL_SECONDS))
            now = time.monotonic()
        if plain:
            yield _error_event(caller, _LOST, plain=True)
        else:
            yield _session_event(msg="close_stream")

    def _collect_replies(self, caller: str, *, plain: bool) -> _Collected:
        """Take out of the database the calls that have a reply, or whose server has gone silent."""
        calls = self._database.calls_of(caller)
        too_long_ago = time.time() - _TIMEOUT_SECONDS
        ended = [call for call in calls if call.reply or call.heard < too_long_ago]
        if ended:
            self._database.remove_calls([call.id for call in ended])
            calls = self._database.calls_of(caller)  # The caller may have just made another.
        events = [call.reply or _error_event(call.id, _LOST, plain=plain) for call in ended]
        return _Collected("".join(events), is_last=not calls)


def _parse_call(body: bytes, *, plain: bool) -> _Call:
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    if isinstance(payload, dict):
        session = payload.pop("session_hash", None)
        if plain:
            return _Call("", payload)
        if isinstance(session, str) and _SESSION_NAME.fullmatch(session):
            return _Call(session, payload)
    raise Refusal(422, "Send the call as a JSON object, as gradio_client does.")


def _session_event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"


def _heartbeat_event(*, plain: bool) -> str:
    return "event: heartbeat\ndata: null\n\n" if plain else _session_event(msg="heartbeat")


def _error_event(call_id: str, message: str, *, plain: bool) -> str:
    error = {"error": message}
    if plain:
        return f"event: error\ndata: {json.dumps(error)}\n\n"
    return _session_event(msg="process_completed", event_id=call_id, success=False, output=error)


def _last_events(caller: str, replies: str, *, plain: bool) -> str:
    """What ends a stream, given the last replies."""
    if plain:
        return replies or _error_event(caller, _UNKNOWN, plain=True)
    return replies + _session_event(msg="close_stream")


def _final_event(call_id: str, stream: str, *, plain: bool) -> str:
    """Of Gradio's events about a call, the one that ends it."""
    for event in stream.split("\n\n"):
        if plain and event.startswith(("event: complete", "event: error")):
            return f"{event}\n\n"
        if event.startswith("data:"):
            data = json.loads(event.removeprefix("data:"))
            if data["msg"] == "process_completed":
                return f"{event}\n\n"
    return _error_event(call_id, _LOST, plain=plain)
