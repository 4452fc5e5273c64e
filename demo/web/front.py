"""The one listening socket. It answers from the first second, while the rest is still loading.

The pages wait for a model that may need downloading, and the API for Gradio, whose import alone
takes seconds. Until then a browser is shown how far we are, and other requests are held.
"""

import asyncio
import socket
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

from cirplant_core import CirplantError
from cirplant_core.progress import preparation

from .gate import Gate
from .limits import Limits
from .media_types import PageFiles, page_file

UI = Path(__file__).parents[1] / "ui"
_PAGES = ("/", "/judge", "/results")
_PORTS = range(7860, 7960)
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_PATIENCE_SECONDS = 0.5  # A start that ends within this shows no waiting page.


@dataclass(frozen=True)
class Listening:
    host: str = "127.0.0.1"
    port: int | None = None
    auth: str | None = None
    share: bool = False
    open_browser: bool = False


class _Awaited:
    """An app that is not there yet. Its requests wait."""

    def __init__(self) -> None:
        self.ready = asyncio.Event()

    def arrive(self, app: ASGIApp) -> None:
        self._app = app
        self.ready.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.ready.wait()
        await self._app(scope, receive, send)


def _bound(listening: Listening) -> socket.socket:
    host = listening.host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [listening.port] if listening.port else _PORTS:
        with suppress(OSError):
            bound = socket.create_server((host, port), family=family)
            # asyncio sets this only on sockets of its own making. Without it, replies lag 40 ms.
            bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return bound
    raise CirplantError(
        f"Cannot listen on {listening.host}, port {listening.port or f'{_PORTS[0]} and up'}. Stop "
        "what is using it, or choose another --host or --port."
    )


class Front:
    def __init__(self, listening: Listening, limits: Limits | None, *, public: bool) -> None:
        """`limits` is None for a server with no collection, which takes no uploads."""
        self.listening = listening
        self._pages, self._gradio = _Awaited(), _Awaited()
        self._files = Starlette(routes=[Mount("/ui", PageFiles(directory=UI))])
        unguarded = limits is not None and not (public or listening.auth or listening.share)
        gate = Gate(
            pages=self._pages_or_waiting,
            gradio=self._gradio,
            upload_bytes=limits.upload_bytes if limits else 0,
            auth=listening.auth,
            local_only=unguarded and listening.host in _LOOPBACK,
        )
        config = uvicorn.Config(gate, interface="asgi3", lifespan="off", log_level="warning")
        self._server, self._loop = uvicorn.Server(config), asyncio.new_event_loop()
        self._thread: threading.Thread | None = None
        self._announced = threading.Lock()  # Taken by whoever opens the browser, for good.

    def listen(self) -> None:
        if self._thread is None:
            bound = _bound(self.listening)
            self.port = bound.getsockname()[1]
            host = "localhost" if self.listening.host == "0.0.0.0" else self.listening.host
            self.url = f"http://{host}:{self.port}/"
            serving = [self._server.serve([bound])]
            self._thread = threading.Thread(
                target=self._loop.run_until_complete, args=serving, daemon=True
            )
            self._thread.start()

    def open_browser(self) -> None:
        """Once, and only if that was asked for."""
        if self.listening.open_browser and self._announced.acquire(blocking=False):
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    def serve_pages(self, app: ASGIApp) -> None:
        self._loop.call_soon_threadsafe(self._pages.arrive, app)

    def serve_gradio(self, app: Any, **_: object) -> tuple[str, int, str, "Front"]:
        """Takes the place of Gradio's `start_server`, which would want a port to itself."""

        async def live() -> None:
            async with app.router.lifespan_context(app):
                self._gradio.arrive(app)
                await asyncio.Event().wait()

        self.listen()
        self._living = asyncio.run_coroutine_threadsafe(live(), self._loop)
        return self.listening.host, self.port, self.url, self

    def close(self) -> None:
        self._server.should_exit = True
        if self._thread:
            self._thread.join(5)

    async def _pages_or_waiting(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, ready = scope["path"], self._pages.ready
        app: ASGIApp = self._pages
        if path == "/api/starting":
            now = preparation()
            app = JSONResponse({"ready": ready.is_set(), "progress": now and now._asdict()})
        elif path.startswith("/ui/") and not ready.is_set():
            app = self._files
        elif path in _PAGES and not ready.is_set():
            try:
                await asyncio.wait_for(ready.wait(), _PATIENCE_SECONDS)
            except TimeoutError:
                app = page_file(UI / "starting.html")
                app.headers["cache-control"] = "no-store"
        await app(scope, receive, send)
