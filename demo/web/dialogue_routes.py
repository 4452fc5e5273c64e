"""The Search and Compare pages' handlers. They are not part of the public API."""

import json
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool

from cirplant_core import Dialogue
from cirplant_core.dialogue.actions import Pick
from cirplant_core.dialogue.history import History

from .collection_routes import download
from .commands import Command, SettingsChange, configure, plan
from .limits import Refusal
from .service import SearchService
from .view import PAGE, view

# The page makes this token up and keeps it. As a header, no other site can make a browser send it.
Token = Annotated[str, Header(alias="x-visitor", min_length=16, max_length=64)]


class Start(SettingsChange):
    reference: str | None = None


def dialogue_routes(service: SearchService) -> APIRouter:
    routes, collection = APIRouter(prefix="/api"), service.collection

    def begin(token: str, reference: str | bytes | None, settings: SettingsChange) -> Any:
        with service.queue.turn():
            return view(service, service.start(token, reference, configure(service, settings)))

    def go_on_from(token: str, id: str, step: int | None, upload: bytes, beside: str | None) -> Any:
        with service.changing(token, id) as talk:
            picture = talk.admit(service.decode(upload))
            assert picture

            def picking(now: History) -> list[Pick]:
                service.check_length(now, grows=True, uploads=True)
                return [Pick(picture=picture)]

            talk.act(picking, step=step)
            return view(service, talk, beside=beside)

    def decline(talk: Dialogue, command: Command) -> None:
        """The next page, given that no suggestion fits. Asked twice, it counts once."""
        shown = talk.results(PAGE)
        room = min(PAGE, service.limits.results - len(shown.pictures))
        if room > 0 and not set(command.passed) <= set(shown.declined):
            talk.act(lambda _: [], step=talk.history.head, k=room, declined=command.passed)

    @routes.post("/dialogues")
    def start(token: Token, body: Start) -> Any:
        return begin(token, body.reference, SettingsChange(**body.model_dump()))

    @routes.post("/uploads")
    async def upload(
        token: Token,
        request: Request,
        dialogue: str | None = None,
        step: int | None = None,
        composer: str | None = None,
        beside: str | None = None,
    ) -> Any:
        """With a dialogue, the upload is its next reference. Without, it starts one."""
        body = await request.body()
        if dialogue:
            return await run_in_threadpool(go_on_from, token, dialogue, step, body, beside)
        return await run_in_threadpool(begin, token, body, SettingsChange(composer=composer))

    @routes.get("/dialogues/{id}")
    def read(id: str, step: int | None = None, beside: str | None = None) -> Any:
        with service.queue.turn():
            return view(service, service.open(id, step), beside=beside)

    @routes.post("/dialogues/{id}")
    def act(token: Token, id: str, command: Command) -> Any:
        with service.changing(token, id, command.step) as talk:
            step = talk.history.step  # A sentence with filters is said anew, to bring them back.
            said_again = (
                command.do == "say" and command.text == step.sentence and not step.filtering
            )
            if command.do == "more" or said_again:
                return view(service, talk, more=not said_again, beside=command.beside)
            if command.do == "decline":
                decline(talk, command)
                return view(service, talk, beside=command.beside)
            # A sentence is ranked before it is stored, so one that cannot be answered is not kept.
            ranks = command.do in ("say", "follow", "choose")
            k = max(PAGE, len(talk.history.pins)) if ranks else None
            talk.act(partial(plan, service, talk, command), step=command.step, k=k)
            return view(service, talk, beside=command.beside)

    @routes.get("/dialogues/{id}/upload")
    def uploaded(id: str, hash: str | None = None) -> Response:
        talk = service.open(id)
        held = [s.picture.hash for s in talk.history.steps if s.picture and not s.picture.id]
        if not (found := [digest for digest in held if hash in (None, digest)]):
            raise Refusal(404, "This dialogue has no such upload.")
        return Response(talk.upload(found[0]), media_type="image/jpeg")

    @routes.get("/dialogues/{id}/export")
    def export(id: str, step: int | None = None) -> Response:
        exported = service.open(id, step).export()
        if service.public:  # Where the server keeps its folder is not a visitor's business.
            exported["collection"] = "sample" if collection.location == "sample" else ""
        return download(json.dumps(exported, indent=2).encode(), "dialogue.json")

    return routes
