"""While the model downloads, a browser is shown how far that is, and other requests are held."""

import anyio
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

from cirplant_core.progress import preparation

from .media_types import UI, PageFiles, page_file
from .origins import PAGES

_POLL_SECONDS = 0.05


class WaitingRoom:
    """Stands in for the pages' app until `pages` is set, which any thread may do."""

    def __init__(self) -> None:
        self.pages: ASGIApp | None = None
        self._files = Starlette(routes=[Mount("/ui", PageFiles(directory=UI))])

    async def ready(self) -> ASGIApp:
        while self.pages is None:
            await anyio.sleep(_POLL_SECONDS)
        return self.pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, is_ready = scope["path"], self.pages is not None
        app: ASGIApp
        if path == "/api/starting":
            now = preparation()
            app = JSONResponse({"ready": is_ready, "progress": now and now._asdict()})
        elif path.startswith("/ui/") and not is_ready:
            app = self._files
        elif path in PAGES and not is_ready:
            app = page_file(UI / "starting" / "starting.html")
            app.headers["cache-control"] = "no-store"
        else:
            app = await self.ready()
        await app(scope, receive, send)
