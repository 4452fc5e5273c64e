"""Lets any server give the reply to an API call that another server took.

A Gradio call is two requests: one hands in the arguments, and one listens for the reply. Gradio
keeps the reply in the first one's process. So that process listens for it itself, and leaves it
in the database, where the second request finds it.
"""

import json
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cirplant_core.errors import DatabaseUnavailable
from cirplant_core.storage.database.servers import server_state

from .limits import Refusal, refusal

# gradio_client names its session, and listens for all its calls at once. Plain HTTP names a call.
_JOIN, _LISTEN = "/gradio_api/queue/join", "/gradio_api/queue/data"
_CALL = re.compile(r"/gradio_api/call/(v2/)?\w+/?")
_CALL_REPLY = re.compile(r"/gradio_api/call/(?:v2/)?\w+/(\w+)")
_SESSION_NAME = re.compile(r"[ -~]{1,200}")
_SIGN_OF_LIFE_SECONDS = 5
_TAKEN_FOR_DEAD_SECONDS = 30
_LOST = "The server that took this call has stopped, or the database has. Call again."
_UNKNOWN = "There is no such call, or its reply has been collected."


def _event(**fields: object) -> str:
    return f"data: {json.dumps(fields)}\n\n"


def _failure(call: str, message: str, *, plain: bool) -> str:
    if plain:
        return f"event: error\ndata: {json.dumps({'error': message})}\n\n"
    return _event(msg="process_completed", event_id=call, success=False, output={"error": message})


def _outcome(call: str, stream: str, *, plain: bool) -> str:
    """Of Gradio's events, the one that ends the call."""
    for event in stream.split("\n\n"):
        if plain and event.startswith(("event: complete", "event: error")):
            return f"{event}\n\n"
        if event.startswith("data:") and json.loads(event[5:])["msg"] == "process_completed":
            return f"{event}\n\n"
    return _failure(call, _LOST, plain=plain)


def _session_and_arguments(body: bytes, *, plain: bool) -> tuple[str, dict[str, Any]]:
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(body), dict):
            session = arguments.pop("session_hash", None)
            if plain or (isinstance(session, str) and _SESSION_NAME.fullmatch(session)):
                return "" if plain else session, arguments
    raise Refusal(422, "Send the call as a JSON object, as gradio_client does.")


@dataclass
class _Answer:
    status: int = 500
    body: bytes = b""


class Relay:
    def __init__(self, gradio: ASGIApp, database_url: str) -> None:
        self._gradio, self._shared = gradio, server_state(database_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"]
        if request.method == "POST" and (path == _JOIN or _CALL.fullmatch(path)):
            try:
                response = await self._take(request, plain=path != _JOIN)
            except Refusal as error:
                response = refusal(error.status, str(error))
            except ClientDisconnect:
                return
        elif request.method == "GET" and (named := _CALL_REPLY.fullmatch(path)):
            response = self._listening(named[1], plain=True)
        elif request.method == "GET" and path == _LISTEN:
            response = self._listening(request.query_params.get("session_hash", ""), plain=False)
        else:
            await self._gradio(scope, receive, send)
            return
        await response(scope, receive, send)

    async def _ask_gradio(self, request: Request, body: bytes = b"", **changes: object) -> _Answer:
        """Like `request`, within this process, and with its answer uncompressed."""
        answer, unread = _Answer(), [{"type": "http.request", "body": body}]
        dropped = (b"accept-encoding", b"content-length")
        headers = [each for each in request.scope["headers"] if each[0] not in dropped]

        async def receive() -> Message:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        async def send(message: Message) -> None:
            answer.status = message.get("status", answer.status)
            answer.body += message.get("body", b"")

        await self._gradio({**request.scope, "headers": headers, **changes}, receive, send)
        return answer

    async def _take(self, request: Request, *, plain: bool) -> Response:
        caller, arguments = _session_and_arguments(await request.body(), plain=plain)
        # Each call gets a session to itself here, so that listening for it hears no other.
        session = secrets.token_hex(16)
        arguments |= {} if plain else {"session_hash": session}
        taken = await self._ask_gradio(request, json.dumps(arguments).encode())
        response = Response(taken.body, taken.status, media_type="application/json")
        if taken.status == 200:
            call = json.loads(taken.body)["event_id"]
            try:
                await run_in_threadpool(self._shared.add_call, call, caller or call)
            except DatabaseUnavailable as error:
                response = refusal(503, str(error))
            response.background = BackgroundTask(self._await_reply, request, call, session, plain)
        return response

    async def _await_reply(self, request: Request, call: str, session: str, plain: bool) -> None:
        path = f"{request.scope['path'].rstrip('/')}/{call}" if plain else _LISTEN
        query = f"session_hash={session}".encode()
        async with anyio.create_task_group() as meanwhile:
            meanwhile.start_soon(self._give_signs_of_life, call)
            heard = await self._ask_gradio(request, method="GET", path=path, query_string=query)
            meanwhile.cancel_scope.cancel()
        await self._leave(call, _outcome(call, heard.body.decode(), plain=plain))

    async def _give_signs_of_life(self, call: str) -> None:
        while True:
            await anyio.sleep(_SIGN_OF_LIFE_SECONDS)
            with suppress(DatabaseUnavailable):
                await run_in_threadpool(self._shared.update_call, call, None)

    async def _leave(self, call: str, reply: str) -> None:
        with anyio.move_on_after(_TAKEN_FOR_DEAD_SECONDS):
            while True:
                with suppress(DatabaseUnavailable):
                    return await run_in_threadpool(self._shared.update_call, call, reply)
                await anyio.sleep(1)

    def _listening(self, caller: str, *, plain: bool) -> Response:
        return StreamingResponse(self._replies(caller, plain), media_type="text/event-stream")

    async def _replies(self, caller: str, plain: bool) -> AsyncIterator[str]:
        """Until none of the caller's calls is left, or the database has been away too long."""
        began = reached = spoke = time.monotonic()
        while (now := time.monotonic()) < reached + _TAKEN_FOR_DEAD_SECONDS:
            with suppress(DatabaseUnavailable):
                events, are_last = await run_in_threadpool(self._collect, caller, plain)
                reached = now
                if are_last:
                    unknown = _failure(caller, _UNKNOWN, plain=True)
                    yield (events or unknown) if plain else events + _event(msg="close_stream")
                    return
                if events:
                    yield events
            if now > spoke + _SIGN_OF_LIFE_SECONDS:  # A proxy closes a stream that stays silent.
                yield "event: heartbeat\ndata: null\n\n" if plain else _event(msg="heartbeat")
                spoke = now
            await anyio.sleep(min(0.02 + (now - began) / 10, 0.25))
        yield _failure(caller, _LOST, plain=True) if plain else _event(msg="close_stream")

    def _collect(self, caller: str, plain: bool) -> tuple[str, bool]:
        """Takes the replies that are ready, and says whether they are the last."""
        calls, dead = self._shared.calls_of(caller), time.time() - _TAKEN_FOR_DEAD_SECONDS
        ended = [call for call in calls if call.reply or call.heard < dead]
        if ended:
            self._shared.remove_calls([call.id for call in ended])
            calls = self._shared.calls_of(caller)  # The caller may have just made another.
        events = (call.reply or _failure(call.id, _LOST, plain=plain) for call in ended)
        return "".join(events), not calls
