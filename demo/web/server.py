"""Puts the pages and the API together on one Gradio server, and runs it."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from cirplant_core import CirplantError
from cirplant_core.database import checkpoint_all
from cirplant_core.storage import home

from ..hosting.environment import on_space
from ..hosting.launching import SHARE_LINK_EXPIRES, close_tunnels, prepare_gradio, space_address
from .collection_routes import collection_routes
from .dialogue_routes import dialogue_routes
from .front import UI, Front
from .front import Listening as Listening
from .gate import refusal
from .judge_routes import judging_routes
from .library_routes import library_routes
from .limits import status_of
from .media_types import PageFiles, page_file
from .pair_routes import pair_routes
from .results_routes import results_routes
from .service import SearchService
from .shortlist_routes import shortlist_routes
from .studies import Studies

_COLLECTION_ROUTES = (
    collection_routes,
    library_routes,
    dialogue_routes,
    pair_routes,
    shortlist_routes,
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
        return lambda: page_file(UI / f"{name}.html")

    front = "search" if service else "judge"
    for path, name in {"/": front, "/judge": "judge", "/results": "results"}.items():
        app.add_api_route(path, page(name), methods=["GET", "HEAD"])

    @app.exception_handler(CirplantError)
    def explain(request: Request, error: CirplantError) -> Response:
        message = str(error)
        if service is None or service.public:
            for private in (home(), *(service.collection.roots.folders if service else [])):
                message = message.replace(str(private), "…")
        return refusal(status_of(error), message)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return refusal(422, f"{problem['loc'][-1]}: {problem['msg']}. Reload the page.")

    return app


def _launch_gradio(service: SearchService | None, front: Front) -> Any:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    import gradio as gr
    from gradio import http_server

    from .api import endpoints

    prepare_gradio()
    http_server.start_server = front.serve_gradio
    server = gr.Server()
    for endpoint in endpoints(service) if service else ():
        # Our own queue is bounded, and refuses at once; Gradio's would let callers pile up.
        server.api(endpoint, name=endpoint.__name__, concurrency_limit=None)
    server.launch(
        share=front.listening.share,
        prevent_thread_lock=True,
        quiet=True,
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
    )
    return server.blocks


def _study_links(address: str, studies: Studies) -> Iterator[str]:
    study = f"?study={quote(studies.default)}"
    yield f"Participants: {address}/judge{study}"
    is_set_by_owner = space_address() and "CIRPLANT_SECRET" in os.environ
    secret = "" if is_set_by_owner else f"#{quote(studies.secret)}"
    yield f"Researcher:   {address}/results{study}{secret}"


def run(
    service: SearchService | None,
    studies: Studies,
    listening: Listening,
    say: Callable[[str], object],
    front: Front | None = None,
) -> None:
    """Serve until Ctrl-C or SIGTERM. `front` is one that is listening already."""
    public = bool(service and service.public)
    front = front or Front(listening, service.limits if service else None, public=public)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    front.serve_pages(pages(service, studies))
    if service:
        threading.Thread(target=service.keep_house, daemon=True).start()
    if studies.mirror:
        studies.mirror.start()
    # Only the launch gives a share link its address, and tells ZeroGPU that the app has started.
    if searches_at_once := service is not None and not (listening.share or on_space()):
        front.listen()
        say(f"Search:       {front.url}")
        front.open_browser()
    blocks = _launch_gradio(service, front)
    if listening.share:
        say(SHARE_LINK_EXPIRES if blocks.share_url else _NO_SHARE_LINK)
    address = (space_address() or blocks.share_url or front.url).rstrip("/")
    if service and not searches_at_once:
        say(f"Search:       {address}/")
    for line in _study_links(address, studies):  # Programs take these to mean that the API is up.
        say(line)
    front.open_browser()
    while not stop.wait(1):
        pass
    close_tunnels()
    blocks.close(verbose=False)
    if studies.mirror:
        studies.mirror.stop()
    checkpoint_all()
    # All is on disk. An orderly exit would tear the runtimes down under a thread still indexing.
    os._exit(0)
