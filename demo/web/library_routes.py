"""Browsing by folder, time and place, and what is known of one picture."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query

from cirplant_core.collection.details import PhotoInfo
from cirplant_core.dialogue.actions import When
from cirplant_core.dialogue.filters import ActiveFilters
from cirplant_core.language.periods import MONTHS
from cirplant_core.search.pages import browse

from .collection_routes import Offset, known_id
from .limits import Refusal
from .service import NO_DATES_OR_PLACES, SearchService
from .tiles import stacked_tiles

_BROWSED, _LISTED, _PLACES = 48, 200, 1000


def filters_view(filters: ActiveFilters, tally: str) -> dict[str, Any]:
    period = filters.where("").period
    return {"when": filters.when, "period": period, "place": filters.place, "tally": tally}


def _date_words(info: PhotoInfo, finest: str) -> str:
    """As exact as the date is known, and no more than `finest`."""
    if not (taken := info.taken):
        return ""
    month = f"{MONTHS[taken.month - 1]} {taken.year}"
    forms = {"year": str(taken.year), "month": month, "day": f"{taken.day} {month}"}
    forms["second"] = f"{forms['day']}, {taken:%H:%M}"
    return forms[min(info.precision, finest, key=list(forms).index)]


def _subfolders(names: Sequence[str], folder: str) -> list[str]:
    """Ids are sorted, so a folder's lie together: after "a/" and before "a0"."""
    prefix, end = (f"{folder}/", bisect_left(names, f"{folder}0")) if folder else ("", len(names))
    found, place = list[str](), bisect_left(names, prefix)
    while place < end and len(found) < _LISTED:
        if (slash := names[place].find("/", len(prefix))) < 0:
            place += 1
        else:
            found.append(names[place][:slash])
            place = bisect_left(names, f"{found[-1]}0")
    return found


def library_routes(service: SearchService) -> APIRouter:
    routes, collection = APIRouter(prefix="/api"), service.collection
    is_on = service.dates_and_places

    @routes.get("/folders")
    def folders(folder: str = "") -> Any:
        return _subfolders(collection.index.names, folder)

    @routes.get("/browse")
    def page(
        folder: str = "",
        offset: Offset = 0,
        after: date | None = None,
        before: date | None = None,
        place: Annotated[str, Query(max_length=300)] = "",
    ) -> Any:
        if (after or before or place) and not is_on:
            raise Refusal(403, NO_DATES_OR_PLACES)
        filters, end = ActiveFilters(When(after=after, before=before), place), offset + _BROWSED
        where = filters.where(folder)
        names, total, tally = browse(collection, where, slice(offset, end), by_time=is_on)
        tiles = stacked_tiles(collection, names)
        if is_on and collection.when_and_where().undated < len(collection):
            for each in tiles:
                each["month"] = _date_words(collection.info(each["id"]), "month") or "No date"
        return {
            "tiles": tiles,
            "next": end if end < total else None,
            "total": total,
            "filters": filters_view(filters, tally) if is_on else None,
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

    @routes.get("/info")
    def about(id: str) -> Any:
        """Never the position itself."""
        info = collection.info(known_id(collection, id))
        facts = [_date_words(info, "second"), info.place] if is_on else []
        if not service.public:
            facts += [info.camera, f"{info.width} × {info.height}" if info.width else None]
        return {"facts": list(filter(None, facts))}

    return routes
