"""The routes of the Search and Compare pages. They are not part of the public API."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from cirplant_core import CirplantError, Dialogue
from cirplant_core.datasets import SAMPLE
from cirplant_core.dialogue import Seen, moves
from cirplant_core.search import clean_sentence

from .commands import Command, SettingsChange, moves_for, settings_move
from .limits import Refusal
from .reason_routes import reason_routes
from .routing import OptionalToken, Routes, Token, download, jpeg_response
from .service import SearchService, upload_hashes
from .tiles import stacked_tiles, tile
from .view import PAGE_SIZE, DialogueView, dialogue_view


class NewDialogue(SettingsChange):
    reference: str | None = None  # A picture's id.


class PageAddress(BaseModel):
    """Where a page stands in a dialogue. Without a step, at the latest."""

    step: int | None = None
    version: int | None = None
    beside: str | None = None  # The key of a second composer, in Compare.

    @property
    def seen(self) -> Seen:
        return Seen(self.step, self.version)


AddressInQuery = Annotated[PageAddress, Depends()]


class Draft(PageAddress):
    """A sentence that a person has paused in typing."""

    text: str
    reword: bool = False
    dialogue: str | None = None  # None if the sentence would start one.


class Snapshot(TypedDict):
    id: str  # Of a copy of the dialogue that never changes.


def dialogue_routes(service: SearchService) -> Routes:
    routes = Routes(prefix="/api")
    routes.include_router(reason_routes(service))

    def start_dialogue(
        token: str, reference: str | bytes | None, settings: SettingsChange
    ) -> DialogueView:
        with service.queue.turn():
            talk = service.start(token, reference, settings_move(service, settings))
            page = talk.apply(k=PAGE_SIZE)
            return dialogue_view(service, talk, page)

    def pick_upload(token: str, id: str, upload: bytes, address: PageAddress) -> DialogueView:
        with service.open_to_change(token, id, address.seen) as talk:
            service.check_length(talk, adds_step=True, adds_upload=True)
            picture = talk.admit(service.decode_upload(upload))
            assert picture
            page = talk.apply(moves.Pick(picture=picture), k=PAGE_SIZE, seen=address.seen)
            return dialogue_view(service, talk, page, beside=address.beside)

    @routes.post("/dialogues")
    def start(token: Token, body: NewDialogue) -> DialogueView:
        return start_dialogue(token, body.reference, body)

    @routes.post("/uploads")
    async def upload(
        token: Token,
        request: Request,
        address: AddressInQuery,
        dialogue: str | None = None,
        composer: str | None = None,
    ) -> DialogueView:
        """With a dialogue, the upload is its next reference. Without, it starts one."""
        body = await request.body()
        if dialogue:
            return await run_in_threadpool(pick_upload, token, dialogue, body, address)
        settings = SettingsChange(composer=composer)
        return await run_in_threadpool(start_dialogue, token, body, settings)

    @routes.get("/dialogues/{id}")
    def read(id: str, address: AddressInQuery, token: OptionalToken = "") -> DialogueView:
        with service.queue.turn():
            talk = service.open_for(token, id, address.seen)
            page = talk.apply(k=PAGE_SIZE, seen=address.seen)
            return dialogue_view(service, talk, page, beside=address.beside)

    @routes.post("/dialogues/{id}/snapshots")
    def share(token: Token, id: str, version: int, step: int | None = None) -> Snapshot:
        return Snapshot(id=service.snapshot(token, id, Seen(step, version)))

    @routes.post("/dialogues/{id}")
    def act(token: Token, id: str, command: Command) -> DialogueView:
        seen = Seen(command.step, command.version)
        with service.open_to_change(token, id, seen) as talk:
            made = moves_for(service, talk, command)
            page = talk.apply(*made, k=PAGE_SIZE, seen=seen)
            return dialogue_view(service, talk, page, beside=command.beside)

    @routes.get("/dialogues/{id}/upload")
    def uploaded_picture(id: str, hash: str | None = None) -> Response:
        """Without a hash, the dialogue's first upload."""
        talk = service.open(id)
        for upload_hash in upload_hashes(talk):
            if hash is None or hash == upload_hash:
                return jpeg_response(talk.upload(upload_hash))
        raise Refusal(404, "This dialogue has no such upload.")

    @routes.get("/dialogues/{id}/export")
    def export(id: str, address: AddressInQuery, token: OptionalToken = "") -> Response:
        exported = service.open_for(token, id, address.seen).export()
        if service.public:  # Visitors must not learn where the server keeps its folder.
            exported["collection"] = SAMPLE if service.collection.location == SAMPLE else ""
        return download(json.dumps(exported, indent=2).encode(), "dialogue.json")

    drafts = DraftLimiter(service)

    @routes.post("/drafts")
    def draft_thumbnails(token: Token, draft: Draft) -> list[str]:
        """The addresses of the thumbnails that the page may soon show, to be fetched now."""
        service.limits.check_sentence(draft.text)
        with drafts.ask() as is_allowed:
            ids = _rank_draft(service, token, draft) if is_allowed else []
        return [tile(service.collection, name)["thumbnail"] for name in ids]

    return routes


def _rank_draft(service: SearchService, token: str, draft: Draft) -> list[str]:
    """Apply a draft to a copy in memory, which fills the caches. Returns the ids it would show."""
    if draft.dialogue:
        talk = service.open_for(token, draft.dialogue, draft.seen).draft()
    else:
        talk = Dialogue.in_memory(service.collection, service.composers.default)
        talk.front_end = service.front_end(is_grid=True)
    if not talk.composer.takes_spelt_out:  # The others cache nothing, and may charge for a call.
        return []
    say = moves.Say(sentence=clean_sentence(draft.text), reword=draft.reword)
    try:
        page = talk.apply(say, k=PAGE_SIZE, seen=draft.seen)
    except CirplantError:  # Half a sentence may well name a result that is not there.
        return []
    tiles = stacked_tiles(service.collection, talk.pictures.ids(page.results.pictures))
    results = [each["id"] for each in tiles]
    examples = [suggestion.example for suggestion in talk.on_offer(page)]
    return results + examples


class DraftLimiter:
    """Allows one draft at a time, and only while no turn is under way. The rest are dropped."""

    def __init__(self, service: SearchService) -> None:
        self._service = service
        self._running = threading.Lock()
        self._start_times = deque[float]()  # Of the last minute's drafts.

    @contextmanager
    def ask(self) -> Iterator[bool]:
        """Yields whether a draft may run within the block. It never waits."""
        if not self._running.acquire(blocking=False):
            yield False
            return
        try:
            is_allowed = self._has_room()
            if is_allowed:
                self._start_times.append(time.monotonic())
            yield is_allowed
        finally:
            self._running.release()

    def _has_room(self) -> bool:
        a_minute_ago = time.monotonic() - 60
        while self._start_times and self._start_times[0] < a_minute_ago:
            self._start_times.popleft()
        limit = self._service.limits.drafts_per_minute
        is_within_limit = limit is None or len(self._start_times) < limit
        return is_within_limit and self._service.queue.is_idle
