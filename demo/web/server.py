"""Puts the pages and the API together on one Gradio server, and runs it."""

import os
import signal
import threading
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from cirplant_core import CirplantError
from cirplant_core.database import checkpoint_all
from cirplant_core.storage import home

from ..hosting.launching import SHARE_LINK_EXPIRES, close_tunnels, prepare_gradio, space_address
from .collection_routes import collection_routes
from .dialogue_routes import dialogue_routes
from .gate import Gate, refusal
from .judge_routes import judging_routes
from .library_routes import library_routes
from .limits import status_of
from .media_types import PageFiles, page_file
from .pair_routes import pair_routes
from .results_routes import results_routes
from .service import SearchService
from .shortlist_routes import shortlist_routes
from .studies import Studies

UI = Path(__file__).parents[1] / "ui"
_COLLECTION_ROUTES = (
    collection_routes,
    library_routes,
    dialogue_routes,
    pair_routes,
    shortlist_routes,
)
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Listening:
    host: str = "127.0.0.1"
    port: int | None = None
    auth: str | None = None
    share: bool = False
    open_browser: bool = False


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


def _gradio_server(service: SearchService | None, studies: Studies, listening: Listening) -> Any:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    import gradio as gr

    from .api import endpoints

    prepare_gradio()
    unguarded = bool(service and not service.public and not listening.auth)

    class Server(gr.Server):  # type: ignore[misc]
        def build_middleware_stack(self) -> Gate:
            return Gate(
                pages=pages(service, studies),
                gradio=super().build_middleware_stack(),
                upload_bytes=service.limits.upload_bytes if service else 0,
                auth=listening.auth,
                local_only=unguarded and listening.host in _LOOPBACK and not listening.share,
            )

    server = Server()
    for endpoint in endpoints(service) if service else ():
        # Our own queue is bounded, and refuses at once; Gradio's would let callers pile up.
        server.api(endpoint, name=endpoint.__name__, concurrency_limit=None)
    return server


def run(
    service: SearchService | None,
    studies: Studies,
    listening: Listening,
    say: Callable[[str], object],
) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    server = _gradio_server(service, studies, listening)
    if service:
        threading.Thread(target=service.keep_house, daemon=True).start()
    if studies.mirror:
        studies.mirror.start()
    try:
        _, local, shared = server.launch(
            server_name=listening.host,
            server_port=listening.port,
            share=listening.share,
            prevent_thread_lock=True,
            quiet=True,
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
            enable_monitoring=False,
        )
    except OSError as error:
        raise CirplantError(
            f"Cannot listen on {listening.host}, port {listening.port or '7860 and up'}. Stop "
            "what is using it, or choose another --host or --port."
        ) from error
    if listening.share and not shared:
        say("Gradio could not make a share link, so these addresses work on this machine only.")
    space = space_address()
    address = (space or shared or local).rstrip("/")
    if shared:
        say(SHARE_LINK_EXPIRES)
    study = f"?study={quote(studies.default)}"
    if service:
        say(f"Search:       {address}/")
    say(f"Participants: {address}/judge{study}")
    secret = "" if space and "CIRPLANT_SECRET" in os.environ else f"#{quote(studies.secret)}"
    say(f"Researcher:   {address}/results{study}{secret}")
    if listening.open_browser:
        threading.Thread(target=webbrowser.open, args=[local], daemon=True).start()
    while not stop.wait(1):
        pass
    close_tunnels()
    server.blocks.close(verbose=False)
    if studies.mirror:
        studies.mirror.stop()
    checkpoint_all()
    # All is on disk. An orderly exit would tear the runtimes down under a thread still indexing.
    os._exit(0)
