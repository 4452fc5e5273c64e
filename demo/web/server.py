"""Puts the pages and the API together on one Gradio server, and runs it."""

import copy
import os
import signal
import threading
import webbrowser
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from cirplant_core import CirplantError
from cirplant_core.storage.database import checkpoint_all

from ..hosting.environment import space_address
from ..hosting.launcher import Launched, Listening, is_loopback, launch
from .api import Api
from .collection_routes import collection_routes
from .dialogue_routes import dialogue_routes
from .draft_routes import draft_routes
from .gate import STARTUP, Gate
from .judge_routes import judging_routes
from .library_routes import library_routes
from .limits import PRIVATE, Limits, refusal, status_of, without_paths
from .media_types import UI, PageFiles, page_file
from .pair_routes import pair_routes
from .results_routes import results_routes
from .service import SearchService
from .shortlist_routes import shortlist_routes
from .studies import Studies
from .waiting_room import WaitingRoom

_COLLECTION_ROUTES = (
    collection_routes,
    library_routes,
    dialogue_routes,
    draft_routes,
    pair_routes,
    shortlist_routes,
)
_SHARE_LINK_EXPIRES = (
    "The share link lasts a week at most, and only until this command stops. The next start gets "
    "another link, so put a longer study on a Space or a server of your own."
)
_NO_SHARE_LINK = "Gradio could not make a share link, so these addresses work on this machine only."


def pages(service: SearchService | None, studies: Studies) -> FastAPI:
    """With no service, only the judging and results pages exist."""
    app = FastAPI(openapi_url=None)
    app.mount("/ui", PageFiles(directory=UI))
    routers = [judging_routes(studies), results_routes(studies)]
    if service:
        # Another process may have indexed the folder since the last request.
        current = [Depends(service.collection.catch_up)]
        for routes in _COLLECTION_ROUTES:
            app.include_router(routes(service), dependencies=current)
    for router in routers:
        app.include_router(router)

    def page(name: str) -> Callable[[], Response]:
        return lambda: page_file(UI / name / f"{name}.html")

    front = "search" if service else "judge"
    for path, name in {"/": front, "/judge": "judge", "/results": "results"}.items():
        app.add_api_route(path, page(name), methods=["GET", "HEAD"])

    @app.exception_handler(CirplantError)
    def explain(request: Request, error: CirplantError) -> Response:
        is_public = service is None or service.public
        return refusal(status_of(error), without_paths(str(error)) if is_public else str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return refusal(422, f"{problem['loc'][-1]}: {problem['msg']}. Reload the page.")

    return app


def _for_its_owner(service: SearchService) -> SearchService:
    """It shows what visitors see, but keeps dialogues, stars and pairs as a private one does."""
    own = copy.copy(service)
    own.limits = replace(service.limits, lifetime=None, per_visitor=None)
    return own


def _study_links(address: str, studies: Studies) -> Iterator[str]:
    study = f"?study={quote(studies.default)}"
    yield f"Participants: {address}/judge{study}"
    is_set_by_owner = space_address() and "CIRPLANT_SECRET" in os.environ
    secret = "" if is_set_by_owner else f"#{quote(studies.secret)}"
    yield f"Researcher:   {address}/results{study}{secret}"


class WebServer:
    """The pages and the API on one port. It can listen before the collection is open."""

    def __init__(
        self,
        listening: Listening,
        limits: Limits | None,
        *,
        browse: bool = False,
        has_owner: bool = False,
    ) -> None:
        """`limits` is None for a server with no collection, which has no API and no uploads.

        With `has_owner`, a browser on this machine is not one of a public server's visitors.
        """
        self._listening, self._limits, self._browse = listening, limits, browse
        self._room, self._api = WaitingRoom(), Api()
        self._owners_room = WaitingRoom() if has_owner else None
        self._launched: Launched | None = None
        self._lock = threading.Lock()

    def _gate(self, gradio: ASGIApp) -> Gate:
        async def held(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "http" and scope["path"] != STARTUP:
                await self._room.ready()
            await gradio(scope, receive, send)

        listening, limits = self._listening, self._limits
        unguarded = limits is PRIVATE and not (listening.auth or listening.share)
        return Gate(
            pages=self._room,
            gradio=held,
            upload_bytes=limits.upload_bytes if limits else 0,
            auth=listening.auth,
            local_only=unguarded and is_loopback(listening.host),
            listening_on=listening.host,
            owners_pages=self._owners_room,
        )

    def listen(self) -> Launched:
        """Only the first call opens the port, and the browser if that was asked for."""
        with self._lock:
            if self._launched is None:
                endpoints = self._api.endpoints() if self._limits else []
                self._launched = launch(self._listening, endpoints, self._gate)
                if self._browse:
                    url = f"{self._launched.local_url}/"
                    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            return self._launched

    def close(self) -> None:
        with self._lock:
            if self._launched:
                self._launched.stop()

    def run(
        self, service: SearchService | None, studies: Studies, say: Callable[[str], object]
    ) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        if service:
            self._api.service = service
            threading.Thread(target=service.keep_house, daemon=True).start()
        self._room.pages = pages(service, studies)
        if service and self._owners_room:
            self._owners_room.pages = pages(_for_its_owner(service), studies)
        if studies.mirror:
            studies.mirror.start()
        local, shared, _ = self.listen()
        if self._listening.share:
            say(_SHARE_LINK_EXPIRES if shared else _NO_SHARE_LINK)
        address = space_address() or shared or local
        if service:
            say(f"Search:       {address}/")
        if shared and self._owners_room:
            say(f"For you:      {local}/ has your own stars and pairs, and keeps new ones.")
        for line in _study_links(address, studies):
            say(line)
        while not stopping.wait(1):
            pass
        self.close()
        if studies.mirror:
            studies.mirror.stop()
        checkpoint_all()
        # All is on disk. An orderly exit would tear the runtimes down under an indexing thread.
        os._exit(0)
