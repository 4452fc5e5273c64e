"""The collection over HTTP: its state, its pages of pictures, and the pictures themselves."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from cirplant_core import CirplantError, Collection, images
from cirplant_core.collection.folders.roots import printable
from cirplant_core.collection.indexing.file_reader import FORBIDDEN, VIDEO
from cirplant_core.datasets import SAMPLE
from cirplant_core.progress import preparation
from cirplant_core.study.storage.locations import study_names

from .annotations import examples, subset_card
from .limits import Refusal
from .service import SearchService
from .tiles import tile

Offset = Annotated[int, Query(ge=0)]
_SUBSETS, _MOST_SUBSETS, _LISTED = 12, 120, 200
_WHY = {VIDEO: "a video", FORBIDDEN: "this account may not open it"}
_PUBLIC_FAILURE = "Some of the work on these pictures has stopped. The server's log says why."
_KEEP = {"cache-control": "private, max-age=86400"}


def download(content: bytes | Iterator[bytes], name: str) -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream", headers=headers)
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)


def known_id(collection: Collection, name: str) -> str:
    """A page may still hold the id that a picture had before it was moved."""
    if (found := collection.resolve(name)) is None:
        raise Refusal(404, "That picture is not in the collection.")
    return found


def collection_routes(service: SearchService) -> APIRouter:
    routes, collection, registry = APIRouter(prefix="/api"), service.collection, service.composers

    known = partial(known_id, collection)

    @routes.get("/collection")
    def describe() -> Any:
        dataset, progress, training = collection.dataset, collection.progress, registry.training
        preparing = preparation()
        failure = collection.failure or registry.failure
        if failure and service.public:  # Its own words may name any file or folder.
            failure = _PUBLIC_FAILURE
        return {
            "name": collection.name,
            "count": len(collection),
            "sample": collection.location == SAMPLE,
            "subsets": len(dataset.subsets) if dataset else 0,
            "preparing": preparing and preparing._asdict(),
            "progress": progress and progress._asdict(),
            "reading": (reading := collection.updater.texts.progress) and reading._asdict(),
            "failure": failure,
            "skipped": len(collection.skipped),
            "left_out": collection.left_out,
            "composers": registry.listing(),
            "trainable": registry.trainable and not service.public,
            "training": training and training._asdict(),
            "closer_look": None if service.public else registry.closer_look,
            "looking": (looking := registry.looking) and looking._asdict(),
            "examples": [
                {"picture": tile(collection, name), "sentences": said}
                for name, said in examples(collection)
            ],
            "public": service.public,
            "revision": collection.updater.revision,
            "offline": [
                printable(f.name if service.public else str(f)) for f in collection.offline
            ],
            "dates_and_places": service.dates_and_places,
            "originals": service.serves_originals,
            "upload_bytes": service.limits.upload_bytes,
            "lifetime": service.limits.lifetime,
        }

    @routes.get("/left-out")
    def left_out(offset: Offset = 0) -> Any:
        """Every file that is not in the collection and might have been, with the reason."""
        skipped, kinds = collection.skipped, collection.files_left_out().items()
        others = [(name, why or _WHY[kind]) for name, (kind, why) in kinds if name not in skipped]
        files = [] if service.public else [*sorted(skipped.items()), *sorted(others)]
        return {"files": files[offset : offset + _LISTED], "total": len(files)}

    @routes.get("/research")
    def research() -> Any:
        """Whether the pages for researchers are of use here, and so start in view."""
        return bool(collection.dataset or study_names())

    @routes.get("/subsets")
    def subsets(first: int | None = None, count: Annotated[int, Query(ge=1)] = _SUBSETS) -> Any:
        """From the subset whose number is `first`, or else from the start."""
        grouped = collection.dataset.subsets if collection.dataset else {}
        numbers = sorted(grouped)
        if first is not None and first not in grouped:
            span = f" They run from {numbers[0]} to {numbers[-1]}." if grouped else ""
            raise Refusal(404, f"There is no subset {first}.{span}")
        numbers = numbers if first is None else numbers[numbers.index(first) :]
        count = min(count, _MOST_SUBSETS)
        return {
            "subsets": [subset_card(collection, grouped[number]) for number in numbers[:count]],
            "next": next(iter(numbers[count:]), None),
        }

    @routes.get("/thumbnail")
    def thumbnail(id: str) -> Response:
        return Response(collection.thumbnail(known(id)), media_type="image/jpeg", headers=_KEEP)

    def pixels(name: str) -> bytes:
        if (data := collection.unchanged_bytes(known(name))) is None:
            if collection.is_offline(known(name)):
                raise Refusal(404, "That picture is offline. Connect its drive.")
            raise Refusal(404, "That picture has changed or gone.")
        return data

    def web_copy(name: str) -> bytes:
        return images.web_copy_of_bytes(pixels(name))

    @routes.get("/image")
    def image(id: str) -> Response:
        if collection.is_offline(known(id)):  # The browser must not keep this stand-in.
            return Response(collection.thumbnail(id), media_type="image/jpeg")
        return Response(web_copy(id), media_type="image/jpeg", headers=_KEEP)

    @routes.get("/save")
    def save(id: str) -> Response:
        name = PurePosixPath(known(id)).name
        if not service.serves_originals:
            return download(web_copy(id), f"{os.path.splitext(name)[0]}.jpg")
        return download(pixels(id), PurePosixPath(collection.file_name(known(id))).name)

    @routes.post("/training")
    def train() -> Any:
        if service.public:
            raise Refusal(403, "Visitors cannot start training here.")
        if not registry.trainable:
            raise CirplantError("There is nothing left to learn here.")
        registry.start_training()
        return describe()

    @routes.post("/closer-look")
    def look_closer() -> Any:
        if service.public:
            raise Refusal(403, "Visitors cannot start a closer look here.")
        registry.start_looking()
        return describe()

    return routes
