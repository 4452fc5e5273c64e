"""The Search and Compare pages' handlers. They are not part of the public API."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from cirplant_core.dialogue import Seen, moves

from .collection_routes import download
from .commands import Command, SettingsChange, configure, moves_for
from .limits import Refusal
from .service import SearchService
from .view import PAGE, view

# The page makes this token up and keeps it. As a header, no other site can make a browser send it.
Token = Annotated[str, Header(alias="x-visitor", min_length=16, max_length=64)]
Reader = Annotated[str, Header(max_length=64)]  # The same token, which reading can do without.


class Start(SettingsChange):
    reference: str | None = None


class Address(BaseModel):
    """Where a page stands in a dialogue. Without a step, at the latest."""

    step: int | None = None
    version: int | None = None
    beside: str | None = None

    @property
    def seen(self) -> Seen:
        return Seen(self.step, self.version)


def dialogue_routes(service: SearchService) -> APIRouter:
    routes, collection = APIRouter(prefix="/api"), service.collection

    def begin(token: str, reference: str | bytes | None, settings: SettingsChange) -> Any:
        with service.queue.turn():
            talk = service.start(token, reference, configure(service, settings))
            return view(service, talk, talk.apply(k=PAGE))

    def go_on_from(token: str, id: str, upload: bytes, at: Address) -> Any:
        with service.changing(token, id, at.seen) as talk:
            service.check_length(talk, grows=True, uploads=True)
            picture = talk.admit(service.decode(upload))
            assert picture
            page = talk.apply(moves.Pick(picture=picture), k=PAGE, seen=at.seen)
            return view(service, talk, page, beside=at.beside)

    @routes.post("/dialogues")
    def start(token: Token, body: Start) -> Any:
        return begin(token, body.reference, SettingsChange(**body.model_dump()))

    @routes.post("/uploads")
    async def upload(
        token: Token,
        request: Request,
        at: Annotated[Address, Depends()],
        dialogue: str | None = None,
        composer: str | None = None,
    ) -> Any:
        """With a dialogue, the upload is its next reference. Without, it starts one."""
        body = await request.body()
        if dialogue:
            return await run_in_threadpool(go_on_from, token, dialogue, body, at)
        return await run_in_threadpool(begin, token, body, SettingsChange(composer=composer))

    @routes.get("/dialogues/{id}")
    def read(id: str, at: Annotated[Address, Depends()], x_visitor: Reader = "") -> Any:
        with service.queue.turn():
            talk = service.open_for(x_visitor, id, at.seen)
            return view(service, talk, talk.apply(k=PAGE, seen=at.seen), beside=at.beside)

    @routes.post("/dialogues/{id}/snapshots")
    def share(token: Token, id: str, version: int, step: int | None = None) -> Any:
        return {"id": service.snapshot(token, id, Seen(step, version))}

    @routes.post("/dialogues/{id}")
    def act(token: Token, id: str, command: Command) -> Any:
        seen = Seen(command.step, command.version)
        with service.changing(token, id, seen) as talk:
            page = talk.apply(*moves_for(service, talk, command), k=PAGE, seen=seen)
            return view(service, talk, page, beside=command.beside)

    @routes.get("/dialogues/{id}/upload")
    def uploaded(id: str, hash: str | None = None) -> Response:
        talk = service.open(id)
        held = [s.reference.hash for s in talk.history.steps if s.reference and not s.reference.id]
        if not (found := [digest for digest in held if hash in (None, digest)]):
            raise Refusal(404, "This dialogue has no such upload.")
        return Response(talk.upload(found[0]), media_type="image/jpeg")

    @routes.get("/dialogues/{id}/export")
    def export(id: str, at: Annotated[Address, Depends()], x_visitor: Reader = "") -> Response:
        exported = service.open_for(x_visitor, id, at.seen).export()
        if service.public:  # Where the server keeps its folder is not a visitor's business.
            exported["collection"] = "sample" if collection.location == "sample" else ""
        return download(json.dumps(exported, indent=2).encode(), "dialogue.json")

    return routes
