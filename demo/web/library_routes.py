"""Browsing by folder, time and place, and what is known of one picture."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query

from cirplant_core import Collection, Where
from cirplant_core.collection.details import PhotoInfo
from cirplant_core.dialogue.moves import When
from cirplant_core.language.periods import MONTHS
from cirplant_core.search.folders import children
from cirplant_core.search.labels.completions import completions
from cirplant_core.search.labels.literals import quoted
from cirplant_core.search.pages import browse

from .collection_routes import Offset, known_id
from .limits import Refusal
from .service import NO_DATES_OR_PLACES, SearchService
from .tiles import Tile, stacked_tiles

_BROWSED, _MOST_BROWSED, _PLACES = 48, 960, 1000


def filters_view(where: Where, tally: str) -> dict[str, Any]:
    when = When(after=where.after, before=where.before, month=where.month)
    return {"when": when, "period": where.period, "place": where.place or "", "tally": tally}


def _date_words(info: PhotoInfo, finest: str) -> str:
    """As exact as the date is known, and no more than `finest`."""
    if not (taken := info.taken):
        return ""
    month = f"{MONTHS[taken.month - 1]} {taken.year}"
    forms = {"year": str(taken.year), "month": month, "day": f"{taken.day} {month}"}
    forms["second"] = f"{forms['day']}, {taken:%H:%M}"
    return forms[min(info.precision, finest, key=list(forms).index)]


def _labels(name: str, info: PhotoInfo) -> list[dict[str, str]]:
    """Each comes with a sentence that finds it."""
    stars = info.rating and f"{info.rating} star{'s' * (info.rating > 1)}"
    kinds: dict[str, Sequence[str | None]] = {
        "title": [info.title],
        "caption": [info.caption],
        "person": info.people,
        "album": name.split("/")[-2:-1],
        "keyword": [word for word in info.keywords if word not in info.people],
        "marks": [stars or None, "favourite" if info.favourite else None],
    }
    return [
        {
            "kind": kind,
            "text": text,
            "sentence": text if kind in ("person", "marks") else quoted(text),
        }
        for kind in kinds
        for text in filter(None, kinds[kind])
    ]


def _nearest_folder(collection: Collection, folder: str) -> str:
    """The folder under today's name, or the closest above it if it has gone."""
    while (found := collection.resolve_folder(folder)) is None and not collection.progress:
        folder = folder.rpartition("/")[0]
    return folder if found is None else found


def _whole_stacks(
    collection: Collection, where: Where, offset: int, count: int, *, by_time: bool
) -> tuple[list[Tile], int | None, int, str]:
    """`count` tiles, the offset of the next, and `browse`'s total and tally.

    It reads on to the start of one more tile, so that the last burst is not cut in two.
    """
    reach = count + _BROWSED // 4
    while True:
        span = slice(offset, offset + reach)
        names, total, tally = browse(collection, where, span, by_time=by_time)
        tiles = stacked_tiles(collection, names)
        if len(tiles) > count:
            return tiles[:count], offset + names.index(tiles[count]["id"]), total, tally
        if span.stop >= total or reach > _MOST_BROWSED:
            return tiles, span.stop if span.stop < total else None, total, tally
        reach *= 2


def library_routes(service: SearchService) -> APIRouter:
    routes, collection = APIRouter(prefix="/api"), service.collection
    is_on = service.dates_and_places

    @routes.get("/folders")
    def folders(folder: str = "") -> Any:
        return children(collection, folder)

    @routes.get("/browse")
    def page(
        folder: str = "",
        offset: Offset = 0,
        count: Annotated[int, Query(ge=1, le=_MOST_BROWSED)] = _BROWSED,
        after: date | None = None,
        before: date | None = None,
        place: Annotated[str, Query(max_length=300)] = "",
    ) -> Any:
        if (after or before or place) and not is_on:
            raise Refusal(403, NO_DATES_OR_PLACES)
        nearest = _nearest_folder(collection, folder)
        where = Where(folder=nearest, after=after, before=before, place=place)
        tiles, after_them, total, tally = _whole_stacks(
            collection, where, offset, count, by_time=is_on
        )
        if is_on and collection.when_and_where().undated < len(collection):
            for each in tiles:
                each["month"] = _date_words(collection.info(each["id"]), "month") or "No date"
        return {
            "folder": where.folder,
            "folders": children(collection, where.folder),
            "tiles": tiles,
            "next": after_them,
            "total": total,
            "filters": filters_view(where, tally) if is_on else None,
        }

    @routes.get("/filters")
    def choices() -> Any:
        """What there is to filter by. Places come with their counts, the fullest first."""
        if not is_on:
            return {"dated": False, "places": []}
        known, counts = collection.when_and_where(), Counter[str]()
        for place, count in known.counts.items():
            counts.update(dict.fromkeys((place.country, str(place)), count))
        return {"dated": known.undated < len(collection), "places": counts.most_common(_PLACES)}

    @routes.get("/completions")
    def complete(text: Annotated[str, Query(max_length=1000)]) -> Any:
        return [each._asdict() for each in completions(collection, text)] if is_on else []

    @routes.get("/info")
    def about(id: str) -> Any:
        """Never the position itself."""
        info = collection.info(name := known_id(collection, id))
        facts = [_date_words(info, "second"), info.place] if is_on else []
        if not service.public:
            facts += [info.camera, f"{info.width} × {info.height}" if info.width else None]
        return {"facts": list(filter(None, facts)), "labels": _labels(name, info) if is_on else []}

    return routes
