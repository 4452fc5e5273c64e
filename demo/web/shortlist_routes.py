"""Starred pictures, and downloading them."""

from typing import TypedDict

from fastapi import Response
from pydantic import BaseModel

from cirplant_core import CirplantError
from cirplant_core.collection import printable
from cirplant_core.dialogue import Shortlist

from .limits import Refusal
from .routing import Routes, Token, download
from .service import SearchService
from .tiles import Tile, tile


class StarChange(BaseModel):
    id: str
    starred: bool


class ShortlistView(TypedDict):
    tiles: list[Tile]
    missing: list[str]  # The last ids of starred pictures that have gone.


def shortlist_routes(service: SearchService) -> Routes:
    routes = Routes(prefix="/api/shortlist")
    collection = service.collection

    def shortlist_of(token: str) -> Shortlist:
        return Shortlist(collection, service.list_owner(token))

    def starred_tile(name: str) -> Tile:
        shown = tile(collection, name)
        if not service.public:
            shown["path"] = printable(str(collection.path(name)))
        return shown

    def check_room(shortlist: Shortlist, name: str) -> None:
        limit = service.limits.per_visitor
        if limit and len({*shortlist.listing().ids, name}) > limit:
            raise Refusal(429, f"A visitor may star {limit} pictures. Take the star off some.")

    @routes.get("")
    def list_stars(token: Token) -> ShortlistView:
        starred = shortlist_of(token).listing()
        return ShortlistView(
            tiles=[starred_tile(name) for name in starred.ids],
            missing=list(starred.missing.values()),
        )

    @routes.post("")
    def change_star(token: Token, change: StarChange) -> Tile:
        shortlist = shortlist_of(token)
        name = service.current_id(change.id)
        if change.starred:
            check_room(shortlist, name)
            shortlist.add(name)
        else:
            shortlist.remove(name)
        return starred_tile(name)

    @routes.delete("/missing")
    def forget_missing(token: Token) -> ShortlistView:
        shortlist_of(token).forget_missing()
        return list_stars(token)

    @routes.get("/zip")
    def archive(visitor: str = "") -> Response:
        """The token is in the query, since only a plain link streams a large zip to the disk."""
        if not (service.limits.is_for_the_owner or visitor):
            raise Refusal(403, "Download the shortlist from its page.")
        shortlist = shortlist_of(visitor)
        if not shortlist.listing().ids:
            raise CirplantError("The shortlist is empty. Star a picture first.")
        return download(shortlist.archive(originals=service.serves_originals), "shortlist.zip")

    return routes
