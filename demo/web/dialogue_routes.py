"""The Search and Compare pages' handlers. They are not part of the public API."""

import json
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from cirplant_core import Dialogue
from cirplant_core.dialogue.actions import Pick
from cirplant_core.dialogue.history import History

from .collection_routes import download
from .commands import Command, SettingsChange, configure, plan
from .limits import Refusal
from .service import SearchService
from .trail import spoken
from .view import PAGE, view

# The page makes this token up and keeps it. As a header, no other site can make a browser send it.
Token = Annotated[str, Header(alias="x-visitor", min_length=16, max_length=64)]
Reader = Annotated[str, Header(max_length=64)]  # The same token, which reading can do without.


class Start(SettingsChange):
    reference: str | None = None


class Seen(BaseModel):
    """Where a page stands in a dialogue. Without a step, at the latest."""

    step: int | None = None
    version: int | None = None
    beside: str | None = None


def dialogue_routes(service: SearchService) -> APIRouter:
    routes, collection = APIRouter(prefix="/api"), service.collection

    def begin(token: str, reference: str | bytes | None, settings: SettingsChange) -> Any:
        with service.queue.turn():
            return view(service, service.start(token, reference, configure(service, settings)))

    def go_on_from(token: str, id: str, upload: bytes, seen: Seen) -> Any:
        with service.changing(token, id, version=seen.version) as talk:
            picture = talk.admit(service.decode(upload))
            assert picture

            def picking(now: History) -> list[Pick]:
                service.check_length(now, grows=True, uploads=True)
                return [Pick(picture=picture)]

            talk.act(picking, step=seen.step)
            return view(service, talk, beside=seen.beside)

    def decline(talk: Dialogue, command: Command) -> None:
        """The next page, given that no suggestion fits. Asked twice, it counts once."""
        shown = talk.results(PAGE)
        room = min(PAGE, service.limits.results - len(shown.pictures))
        if talk.declining(talk.history, command.passed):
            declining = partial(plan, service, talk, command)
            talk.act(declining, step=talk.history.head, k=room if room > 0 else None)

    @routes.post("/dialogues")
    def start(token: Token, body: Start) -> Any:
        return begin(token, body.reference, SettingsChange(**body.model_dump()))

    @routes.post("/uploads")
    async def upload(
        token: Token,
        request: Request,
        seen: Annotated[Seen, Depends()],
        dialogue: str | None = None,
        composer: str | None = None,
    ) -> Any:
        """With a dialogue, the upload is its next reference. Without, it starts one."""
        body = await request.body()
        if dialogue:
            return await run_in_threadpool(go_on_from, token, dialogue, body, seen)
        return await run_in_threadpool(begin, token, body, SettingsChange(composer=composer))

    @routes.get("/dialogues/{id}")
    def read(id: str, seen: Annotated[Seen, Depends()], x_visitor: Reader = "") -> Any:
        with service.queue.turn():
            talk = service.open_for(x_visitor, id, seen.step, seen.version)
            return view(service, talk, beside=seen.beside)

    @routes.post("/dialogues/{id}/snapshots")
    def share(token: Token, id: str, version: int) -> Any:
        return {"id": service.snapshot(token, id, version)}

    @routes.post("/dialogues/{id}")
    def act(token: Token, id: str, command: Command) -> Any:
        with service.changing(token, id, command.step, command.version) as talk:
            step = talk.history.step  # A sentence with filters is said anew, to bring them back.
            is_same = command.text == spoken(step.sentence) and not (step.filtering or step.choice)
            if is_same and command.do == "say":  # Photos may have been labelled since.
                is_same = not talk.saying(talk.history, command.text).filtering
            # After a tap the box is empty, so searching with it asks for nothing new.
            is_blank = step.choice is not None and not command.text.strip()
            said_again = command.do == "say" and (is_same or is_blank)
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
    def export(id: str, seen: Annotated[Seen, Depends()], x_visitor: Reader = "") -> Response:
        exported = service.open_for(x_visitor, id, seen.step, seen.version).export()
        if service.public:  # Where the server keeps its folder is not a visitor's business.
            exported["collection"] = "sample" if collection.location == "sample" else ""
        return download(json.dumps(exported, indent=2).encode(), "dialogue.json")

    return routes
