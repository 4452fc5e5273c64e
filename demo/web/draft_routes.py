"""The work on a sentence that is done while a person pauses in typing it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import APIRouter

from cirplant_core import Searcher
from cirplant_core.dialogue import actions as a
from cirplant_core.dialogue.draft import rehearse
from cirplant_core.dialogue.history import History

from .dialogue_routes import Seen, Token
from .service import SearchService
from .tiles import tile
from .view import PAGE


class Draft(Seen):
    text: str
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
        upload: Callable[[str], bytes]
        if draft.dialogue:
            talk = service.open_for(token, draft.dialogue, draft.step, draft.version)
            history, composer, upload = talk.history, talk.composer, talk.upload
        else:
            start = a.Start(collection=collection.key, picture=None, settings=a.Settings())
            history = History([a.LogEntry(step=0, actions=[start])])
            composer, upload = service.composers.default, dict[str, bytes]().__getitem__
        searcher = Searcher(collection, composer)
        searcher.reads_filters = service.dates_and_places
        return rehearse(collection, searcher, history, draft.text, upload, PAGE)

    @routes.post("/drafts")
    def thumbnails(token: Token, draft: Draft) -> Any:
        """Those that the page may soon show, for the browser to fetch now."""
        service.check_sentence(draft.text)
        with allowance.granted() as is_granted:
            names = shown_for(token, draft) if is_granted else []
        return [tile(collection, name)["thumbnail"] for name in names]

    return routes
