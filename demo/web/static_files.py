"""The pages' files, with their media types set here and not looked up on the system.

Python takes types from Windows' registry, where `.js` is often `text/plain`, and browsers run no
module of that type. `mimetypes.add_type` would not last: importing Gradio reads the registry anew.
"""

from pathlib import Path
from typing import Any

from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

UI = Path(__file__).parents[1] / "ui"
PAGE_PATHS = ("/", "/judge", "/results")
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def html_page(name: str) -> Response:
    """The HTML of the page whose folder in ui/ has this name."""
    return FileResponse(UI / name / f"{name}.html", media_type=MEDIA_TYPES[".html"])


class PageFiles(StaticFiles):
    """Serves the scripts, styles and icons in ui/."""

    def __init__(self) -> None:
        super().__init__(directory=UI)

    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        media_type = MEDIA_TYPES.get(Path(full_path).suffix)
        if media_type:
            # On a 304 too, which corrects the type of a copy that a browser has cached.
            response.headers["content-type"] = media_type
        return response
