"""The pages' files, with their media types set here and not looked up on the system.

Python takes types from Windows' registry, where `.js` is often `text/plain`, and browsers run no
module of that type. `mimetypes.add_type` would not last: importing Gradio reads the registry anew.
"""

from pathlib import Path
from typing import Any

from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

UI = Path(__file__).parents[1] / "ui"
MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def page_file(path: Path) -> Response:
    return FileResponse(path, media_type=MEDIA_TYPES[path.suffix])


class PageFiles(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        # On a 304 too, which corrects the type of a copy that a browser has cached.
        if media_type := MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["content-type"] = media_type
        return response
