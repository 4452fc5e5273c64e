"""What the modules of routes have in common: their router, parameters and small replies."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypedDict
from urllib.parse import quote

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from cirplant_core.progress import Progress

# The page makes this token up and keeps it. As a header, no other site can make a browser send it.
Token = Annotated[str, Header(alias="x-visitor", min_length=16, max_length=64)]
# The same token, on routes that only read and so can do without it.
OptionalToken = Annotated[str, Header(alias="x-visitor", max_length=64)]
Offset = Annotated[int, Query(ge=0)]


class Routes(APIRouter):
    """A router that sends what its handlers return as it is.

    FastAPI would otherwise validate every reply against the handler's return type. Those types
    are for the reader and for mypy, which has checked them already.
    """

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["response_model"] = Any
        super().add_api_route(path, endpoint, **options)


class ProgressView(TypedDict):
    """How far a long job has got."""

    stage: str
    done: int
    total: int  # 0 while it is unknown.
    seconds_left: float | None


def progress_view(progress: Progress | None) -> ProgressView | None:
    if progress is None:
        return None
    return ProgressView(
        stage=progress.stage,
        done=progress.done,
        total=progress.total,
        seconds_left=progress.seconds_left,
    )


def download(content: bytes | Iterator[bytes], file_name: str) -> Response:
    """A reply that the browser saves as a file."""
    encoded_name = quote(file_name, safe="")
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{encoded_name}"}
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream", headers=headers)
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)


def jpeg_response(jpeg: bytes, *, cache_control: str | None = None) -> Response:
    headers = {"cache-control": cache_control} if cache_control else None
    return Response(jpeg, media_type="image/jpeg", headers=headers)
