"""Browsing by folder, time and place, and what is known of one picture."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Annotated, NamedTuple, TypedDict

from fastapi import Query
from pydantic import BaseModel, Field

from cirplant_core import Collection, Where
from cirplant_core.collection import PhotoInfo
from cirplant_core.language import MONTHS
from cirplant_core.search import browse, child_folders, complete_sentence, quote_label

from .routing import Offset, Routes
from .service import SearchService
from .tiles import Tile, stacked_tiles, tile
from .view import FiltersView, filters_view

_TILES_PER_PAGE = 48
_MOST_TILES_PER_PAGE = 960
_EXTRA_PICTURES = 12  # Read beyond a page at first, since a stack has several on one tile.
_MOST_PLACES = 1000
_MOST_HELD_PICTURES = 1000
_PRECISIONS = ("year", "month", "day", "second")  # Of a date, from the coarsest.


class BrowsePage(TypedDict):
    folder: str  # The one that was asked for, or the nearest that still exists.
    folders: list[str]  # Those directly in it.
    tiles: list[Tile]
    next: int | None  # The offset of the next page.
    total: int  # Pictures on all pages.
    filters: FiltersView | None  # None where dates and places are off.


class FilterChoices(TypedDict):
    """What there is to filter by."""

    dated: bool  # Whether any picture has a date.
    places: list[tuple[str, int]]  # Countries and towns with their counts, the fullest first.


class CompletionView(TypedDict):
    """A name that the sentence being typed may be about to end with."""

    kind: str
    name: str
    sentence: str  # As it would then read.


class LabelView(TypedDict):
    kind: str
    text: str
    sentence: str  # One that finds the pictures with this label.


class HeldPicture(BaseModel):
    """A picture that a page holds, and that may have been renamed since."""

    id: str
    hash: str | None = Field(default=None, pattern="^[0-9a-f]+$")  # Of its file at that time.


class HeldPictures(BaseModel):
    pictures: list[HeldPicture] = Field(max_length=_MOST_HELD_PICTURES)


class PictureInfo(TypedDict):
    """What is known of one picture. It never holds the GPS position itself."""

    facts: list[str]  # Its date, place, camera and size, as far as they are known and may be told.
    labels: list[LabelView]


class _TilePage(NamedTuple):
    tiles: list[Tile]
    next_offset: int | None
    total: int
    tally: str


def library_routes(service: SearchService) -> Routes:
    routes = Routes(prefix="/api")
    collection = service.collection

    @routes.get("/folders")
    def folders(folder: str = "") -> list[str]:
        return child_folders(collection, folder)

    @routes.get("/browse")
    def browse_page(
        folder: str = "",
        offset: Offset = 0,
        count: Annotated[int, Query(ge=1, le=_MOST_TILES_PER_PAGE)] = _TILES_PER_PAGE,
        after: date | None = None,
        before: date | None = None,
        place: Annotated[str, Query(max_length=300)] = "",
    ) -> BrowsePage:
        if after or before or place:
            service.check_dates_and_places()
        shows_dates = service.dates_and_places
        nearest = _nearest_folder(collection, folder)
        where = Where(folder=nearest, after=after, before=before, place=place)
        page = _page_of_tiles(collection, where, offset, count, by_time=shows_dates)
        if shows_dates and _has_dates(collection):
            for each in page.tiles:
                each["month"] = _date_in_words(collection.info(each["id"]), "month") or "No date"
        return BrowsePage(
            folder=where.folder,
            folders=child_folders(collection, where.folder),
            tiles=page.tiles,
            next=page.next_offset,
            total=page.total,
            filters=filters_view(where, page.tally) if shows_dates else None,
        )

    @routes.get("/filters")
    def filter_choices() -> FilterChoices:
        if not service.dates_and_places:
            return FilterChoices(dated=False, places=[])
        counts = Counter[str]()
        for place, count in collection.when_and_where().counts.items():
            counts[place.country] += count
            if str(place) != place.country:
                counts[str(place)] += count
        return FilterChoices(dated=_has_dates(collection), places=counts.most_common(_MOST_PLACES))

    @routes.get("/completions")
    def completions(text: Annotated[str, Query(max_length=1000)]) -> list[CompletionView]:
        if not service.dates_and_places:
            return []
        return [
            CompletionView(kind=each.kind, name=each.name, sentence=each.sentence)
            for each in complete_sentence(collection, text)
        ]

    @routes.get("/info")
    def picture_info(id: str) -> PictureInfo:
        name = service.current_id(id)
        info = collection.info(name)
        facts: list[str | None] = []
        labels = []
        if service.dates_and_places:
            facts += [_date_in_words(info, "second"), info.place]
            labels = _labels(name, info)
        if not service.public:
            facts.append(info.camera)
            if info.width:
                facts.append(f"{info.width} × {info.height}")
        return PictureInfo(facts=[fact for fact in facts if fact], labels=labels)

    @routes.post("/renamed")
    def renamed(held: HeldPictures) -> dict[str, Tile]:
        """The pictures that have another id now, by their old ones."""
        with service.queue.turn():
            current = {each.id: _present_id(collection, each) for each in held.pictures}
        return {old: tile(collection, new) for old, new in current.items() if new and new != old}

    return routes


def _present_id(collection: Collection, held: HeldPicture) -> str | None:
    """An old id finds a file that has only moved. One that was also edited needs its old hash."""
    name = collection.resolve(held.id)
    if name is None and held.hash:
        return collection.follow(held.hash, "", None)
    return name


def _has_dates(collection: Collection) -> bool:
    return collection.when_and_where().undated < len(collection)


def _date_in_words(info: PhotoInfo, finest: str) -> str:
    """When it was taken, as exactly as is known but no finer than `finest`. Empty if unknown."""
    taken = info.taken
    if not taken:
        return ""
    precision = min(info.precision, finest, key=_PRECISIONS.index)
    month = f"{MONTHS[taken.month - 1]} {taken.year}"
    day = f"{taken.day} {month}"
    forms = {"year": str(taken.year), "month": month, "day": day, "second": f"{day}, {taken:%H:%M}"}
    return forms[precision]


def _labels(name: str, info: PhotoInfo) -> list[LabelView]:
    marks = []
    if info.rating:
        marks.append(f"{info.rating} stars" if info.rating > 1 else f"{info.rating} star")
    if info.favourite:
        marks.append("favourite")
    texts_by_kind: dict[str, Sequence[str | None]] = {
        "title": [info.title],
        "caption": [info.caption],
        "person": info.people,
        "album": name.split("/")[-2:-1],  # The folder that holds it, if there is one.
        "keyword": [word for word in info.keywords if word not in info.people],
        "marks": marks,
    }
    labels = []
    for kind, texts in texts_by_kind.items():
        for text in texts:
            if text:
                sentence = text if kind in ("person", "marks") else quote_label(text)
                labels.append(LabelView(kind=kind, text=text, sentence=sentence))
    return labels


def _nearest_folder(collection: Collection, folder: str) -> str:
    """The folder under its current name, or the closest above it if it has gone."""
    while True:
        current = collection.resolve_folder(folder)
        if current is not None:
            return current
        if collection.progress:  # Indexing may not have come to it yet.
            return folder
        folder = folder.rpartition("/")[0]


def _page_of_tiles(
    collection: Collection, where: Where, offset: int, count: int, *, by_time: bool
) -> _TilePage:
    """Up to `count` tiles, from the picture at `offset`.

    It reads on to the start of one more tile, so that the last burst is not cut in two.
    """
    pictures_to_read = count + _EXTRA_PICTURES
    while True:
        end = offset + pictures_to_read
        found = browse(collection, where, slice(offset, end), by_time=by_time)
        tiles = stacked_tiles(collection, found.ids)
        if len(tiles) > count:
            next_offset = offset + found.ids.index(tiles[count]["id"])
            return _TilePage(tiles[:count], next_offset, found.total, found.tally)
        if end >= found.total:
            return _TilePage(tiles, None, found.total, found.tally)
        if pictures_to_read > _MOST_TILES_PER_PAGE:
            return _TilePage(tiles, end, found.total, found.tally)
        pictures_to_read *= 2
