"""Starred pictures, and taking them away."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cirplant_core import CirplantError
from cirplant_core.collection.folders.roots import printable
from cirplant_core.dialogue.shortlist import Shortlist

from .collection_routes import download, known_id
from .dialogue_routes import Token
from .limits import Refusal
from .service import SearchService
from .tiles import Tile, tile


class Starring(BaseModel):
    id: str
    starred: bool


def shortlist_routes(service: SearchService) -> APIRouter:
    """The owner has one shortlist in every browser. In public each visitor has their own."""
    routes, collection = APIRouter(prefix="/api/shortlist"), service.collection
    is_owner = service.limits.is_for_the_owner

    def shortlist(token: str) -> Shortlist:
        return Shortlist(collection, service.visitor("" if is_owner else token))

    def starred_tile(name: str) -> Tile:
        path = {} if service.public else {"path": printable(str(collection.path(name)))}
        return tile(collection, name) | path

    @routes.get("")
    def listing(token: Token) -> Any:
        names, missing, _ = shortlist(token).listing()
        return {"tiles": list(map(starred_tile, names)), "missing": list(missing.values())}

    @routes.post("")
    def change(token: Token, starring: Starring) -> Any:
        own, name = shortlist(token), known_id(collection, starring.id)
        if not starring.starred:
            own.remove(name)
        elif (most := service.limits.per_visitor) and len({*own.listing().ids, name}) > most:
            raise Refusal(429, f"A visitor may star {most} pictures. Take the star off some.")
        else:
            own.add(name)
        return starred_tile(name)

    @routes.delete("/missing")
    def forget_missing(token: Token) -> Any:
        shortlist(token).forget_missing()
        return listing(token)

    @routes.get("/zip")
    def archive(visitor: str = "") -> Response:
        """A plain link, so that the browser writes a large zip straight to the disk."""
        if not (is_owner or visitor):
            raise Refusal(403, "Download the shortlist from its page.")
        if not (own := shortlist(visitor)).listing().ids:
            raise CirplantError("The shortlist is empty. Star a picture first.")
        return download(own.archive(originals=service.serves_originals), "shortlist.zip")

    return routes
