"""The work on a sentence that is done while a person pauses in typing it."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import APIRouter

from cirplant_core import CirplantError, Dialogue
from cirplant_core.dialogue import moves
from cirplant_core.search.inputs import clean_sentence

from .dialogue_routes import Address, Token
from .service import SearchService
from .tiles import stacked_tiles, tile
from .view import PAGE


class Draft(Address):
    text: str
    reword: bool = False
    dialogue: str | None = None


class Allowance:
    """One draft at a time, and only while no turn is under way. The rest are dropped."""

    def __init__(self, service: SearchService) -> None:
        self._service, self._running, self._began = service, threading.Lock(), deque[float]()

    def _has_room(self) -> bool:
        while self._began and self._began[0] < time.monotonic() - 60:
            self._began.popleft()
        most = self._service.limits.drafts_per_minute
        return self._service.queue.is_idle and (most is None or len(self._began) < most)

    @contextmanager
    def granted(self) -> Iterator[bool]:
        if not self._running.acquire(blocking=False):
            yield False
            return
        try:
            if has_room := self._has_room():
                self._began.append(time.monotonic())
            yield has_room
        finally:
            self._running.release()


def draft_routes(service: SearchService) -> APIRouter:
    routes, collection, allowance = APIRouter(prefix="/api"), service.collection, Allowance(service)

    def shown_for(token: str, draft: Draft) -> list[str]:
        if draft.dialogue:
            talk = service.open_for(token, draft.dialogue, draft.seen).draft()
        else:
            talk = Dialogue.in_memory(collection, service.composers.default)
            talk.front_end = service.front_end(is_grid=True)
        if not talk.composer.reads_parts:  # The others cache nothing, and may charge for a call.
            return []
        say = moves.Say(sentence=clean_sentence(draft.text), reword=draft.reword)
        try:
            page = talk.apply(say, k=PAGE, seen=draft.seen)
        except CirplantError:  # Half a sentence may well name a result that is not there.
            return []
        tiles = stacked_tiles(collection, talk.pictures.ids(page.results.pictures))
        return [each["id"] for each in tiles] + [each.example for each in talk.on_offer(page)]

    @routes.post("/drafts")
    def thumbnails(token: Token, draft: Draft) -> Any:
        """Those that the page may soon show, for the browser to fetch now."""
        service.check_sentence(draft.text)
        with allowance.granted() as is_granted:
            names = shown_for(token, draft) if is_granted else []
        return [tile(collection, name)["thumbnail"] for name in names]

    return routes
