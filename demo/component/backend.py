"""What answers a component's requests: the routes of `cirplant serve`, with no port."""

import os
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cirplant_core import Collection, Composer, Searcher
from cirplant_core.datasets import Location
from cirplant_core.study import StudyRegistry

from ..web.app import search_app
from ..web.limits import PRIVATE
from ..web.service import SearchService
from .tunnel import Tunnel


@dataclass(frozen=True)
class Backend:
    collection: Collection  # As visitors see it.
    tunnel: Tunnel
    arguments: tuple[object, ...]  # Held, so that no other object can take one's `id`.


_in_use = WeakValueDictionary[tuple[object, ...], Backend]()


def backend_for(
    photos: Collection,
    composer: Location | Composer | None,
    *,
    dates_and_places: bool,
    public: bool,
) -> Backend:
    """The same arguments give the same backend, for as long as a component holds it.

    Gradio builds a component anew for each visitor to whom an event sends an update of it. Those
    copies must share one loaded composer and one queue.
    """
    composer_key = composer if isinstance(composer, str | os.PathLike) else id(composer)
    key = (id(photos), composer_key, dates_and_places, public)
    backend = _in_use.get(key)
    if backend is None:
        service = _open_service(photos, composer, dates_and_places=dates_and_places, public=public)
        tunnel = Tunnel(search_app(service), service.limits)
        backend = Backend(service.collection, tunnel, (photos, composer))
        _in_use[key] = backend
    return backend


def _open_service(
    photos: Collection,
    composer: Location | Composer | None,
    *,
    dates_and_places: bool,
    public: bool,
) -> SearchService:
    loaded = Searcher(photos, composer).composer
    reads_text = photos.updater.texts.is_on
    # Only a public service hides names and paths, which tell as much as dates and places do.
    hides_names = not dates_and_places
    service = SearchService(
        photos,
        [loaded],
        StudyRegistry(),
        public=public or hides_names,
        dates_and_places=dates_and_places,
    )
    if not public:
        service.limits = PRIVATE
    # A service turns off what its visitors cannot search, but the host may have its own use for it.
    photos.updater.texts.is_on = reads_text
    return service
