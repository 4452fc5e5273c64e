"""Writing pairs in Compare."""

from collections.abc import Container
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from cirplant_core.dialogue.archives import NOTES_NAME
from cirplant_core.dialogue.dialogue import MAX_PINS
from cirplant_core.dialogue.written_pairs import WrittenPairs

from .collection_routes import download
from .dialogue_routes import Token
from .limits import Refusal
from .service import SearchService
from .tiles import Tile, tile

Number = Annotated[int, Field(lt=2**63, ge=0)]
ListLength = Annotated[int, Field(ge=1)]  # How many of the latest pairs the page has open.
_PAGE = 20


class Written(BaseModel):
    members: list[str] = Field(max_length=MAX_PINS + 1)
    reference: str
    target: str
    sentence: str


def pair_routes(service: SearchService) -> APIRouter:
    """The owner has one list of pairs in every browser. In public each visitor has their own."""
    routes, collection = APIRouter(prefix="/api/pairs"), service.collection

    def written(token: str) -> WrittenPairs:
        owner = service.visitor("" if service.limits.is_for_the_owner else token)
        return WrittenPairs(collection, owner, service.studies.secrets())

    def picture(name: str, gone: Container[str]) -> Tile:
        return {"id": name, "missing": True} if name in gone else tile(collection, name)

    @routes.get("")
    def listing(token: Token, shown: ListLength = _PAGE) -> Any:
        """`latest` also has the pairs that lack a picture, which `count` leaves out."""
        found = written(token).listing()
        latest = [
            {
                "id": pair.id,
                "sentence": pair.sentence,
                "reference": picture(pair.reference, gone),
                "target": picture(pair.target or "", gone),
            }
            for pair, _, gone, _ in found.written[::-1][:shown]
        ]
        count = len(found.pairs)
        missing = len(found.written) - count
        return {"count": count, "latest": latest, "hidden": found.hidden, "missing": missing}

    def check_room(own: WrittenPairs) -> None:
        if (most := service.limits.per_visitor) is not None:
            kept, hidden = own.listing()
            if len(kept) + hidden >= most:
                raise Refusal(429, f"A visitor may keep {most} pairs. Export them and delete some.")

    @routes.post("")
    def add(token: Token, pair: Written, shown: ListLength = _PAGE) -> Any:
        check_room(own := written(token))
        own.add(pair.members, pair.reference, pair.target, service.check_sentence(pair.sentence))
        return listing(token, shown)

    @routes.delete("/{number}")
    def remove(token: Token, number: Number, shown: ListLength = _PAGE) -> Any:
        written(token).remove(number)
        return listing(token, shown)

    @routes.post("/{number}/restore")
    def restore(token: Token, number: Number, shown: ListLength = _PAGE) -> Any:
        check_room(own := written(token))
        own.restore(number)
        return listing(token, shown)

    @routes.get("/export")
    def export(token: Token) -> Response:
        with service.queue.turn():
            archive, notes = written(token).archive()
        response = download(archive, "pairs.zip")
        if notes:
            response.headers["x-notice"] = quote(f"{notes[0]} See {NOTES_NAME} in the zip.")
        return response

    return routes
