"""The commands `serve` and `study serve`."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cirplant_core import CirplantError, Collection, Study
from cirplant_core.composers import DEFAULT, open_composer
from cirplant_core.datasets import SAMPLE
from cirplant_core.study.registry import PRACTICE, StudyRegistry
from cirplant_core.study.replication.mirror import STORE_FACT, Mirror

from ..hosting.environment import composer_settings, on_space
from . import options as o
from .opening import composer_for, warn_if_offline
from .output import console, log_progress, say

if TYPE_CHECKING:
    from ..hosting.launcher import Listening
    from ..web.server import WebServer
    from ..web.studies import Studies

Host = Annotated[str, Option(envvar="GRADIO_SERVER_NAME", help="The address to listen on.")]
Port = Annotated[
    int | None,
    Option(envvar="GRADIO_SERVER_PORT", min=1, max=65535, help="[default: first free from 7860]"),
]
Auth = Annotated[
    str | None,
    Option(envvar="CIRPLANT_AUTH", metavar="USER:PASSWORD", help="A password on everything."),
]
Share = Annotated[bool, Option("--share", help="Also get a public link from Gradio.")]
_QUICK_START_SECONDS = 1.5


def _listening(host: str, port: int | None, auth: str | None, share: bool) -> "Listening":
    from ..hosting.launcher import Listening

    if auth is not None and not all(auth.partition(":")):
        raise CirplantError("--auth needs a user name and a password, written USER:PASSWORD.")
    listening = Listening(host.strip("[] ") or "0.0.0.0", port, auth, share)
    listening.free_port()  # A port in use is refused before the model is downloaded.
    return listening


def _is_public(listening: "Listening", asked: bool | None) -> bool:
    """Where others can come in without a password, they are taken for strangers."""
    from ..hosting.launcher import is_loopback

    if asked or listening.auth:
        return bool(asked)
    if listening.share:
        return True
    if asked is None and not is_loopback(listening.host):
        console.print(
            f"Other machines can reach {listening.host} and there is no password, so this is "
            "public mode: no originals, and dialogues and stars expire. For the full app, add "
            "--auth USER:PASSWORD, or --no-public if something else keeps strangers out."
        )
        return True
    return False


def _studies(source: str | None, store: str | None) -> "Studies":
    from ..web.studies import NOT_KEPT, Studies

    if store and not source:
        raise CirplantError("A store keeps a study's answers. Name the study with --study.")
    studies = Studies(StudyRegistry(), disk_is_wiped=on_space())
    if source:
        study = studies.registry.take_in(source)
        studies.default = study.name
        if store:
            studies.mirror = Mirror(study, store)
            study.ledger.set_fact(STORE_FACT, store)
        if studies.not_kept(study):
            console.print(f"WARNING: {NOT_KEPT}")
    return studies


@contextmanager
def _shown_getting_ready(server: "WebServer", *, share: bool) -> Iterator[None]:
    """If getting ready takes long, listens meanwhile and says where it can be watched."""

    def point_to_it() -> None:
        with suppress(CirplantError):  # `run` meets the same error, and reports it.
            address = server.listen().local_url
            if not over.is_set():
                console.print(f"Getting ready. Follow it at {address}/")

    over, later = threading.Event(), threading.Timer(_QUICK_START_SECONDS, point_to_it)
    # Spaces takes an open port to mean that the app is ready, and a share link's tunnel would
    # outlive a SIGTERM that came before `run`.
    if not (on_space() or share):
        later.start()
    try:
        yield
    except BaseException:
        over.set()
        later.cancel()
        if later.is_alive():
            later.join()
        server.close()
        raise
    over.set()
    later.cancel()


def serve(
    folder: Annotated[
        list[str] | None,
        Argument(
            metavar="FOLDER",
            help="Folders of photos, a dataset, or hf://datasets/OWNER/NAME. "
            "[default: CIRPLANT_COLLECTION, or else the sample]",
        ),
    ] = None,
    split: Annotated[str | None, Option(envvar="CIRPLANT_SPLIT", help="A dataset's split.")] = None,
    composer: Annotated[
        list[str] | None,
        Option(help=f"{o.COMPOSER_HELP} May be repeated; the first is the default."),
    ] = None,
    features: o.Features = None,
    images: o.Images = None,
    model: o.Model = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    public: Annotated[
        bool | None,
        Option(
            envvar="CIRPLANT_PUBLIC",
            help="Strangers will use it: set limits, and serve no originals. "
            "[default: on if other machines can reach it without --auth]",
        ),
    ] = None,
    dates_and_places: o.DatesAndPlaces = None,
    auth: Auth = None,
    share: Share = False,
    study: Annotated[
        str | None, Option(envvar="CIRPLANT_STUDY", help="The study that the Judge page runs.")
    ] = None,
    store: o.Store = None,
    browse: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Open the app on a collection."""
    from ..web.limits import PRIVATE, PUBLIC
    from ..web.server import WebServer
    from ..web.service import SearchService

    listening = _listening(host, port, auth, share)
    # With --public there may be a proxy on this machine, whose visitors would pass for the owner.
    has_owner = share and not auth and not public
    public = _is_public(listening, public)
    server = WebServer(listening, PUBLIC if public else PRIVATE, browse=browse, has_owner=has_owner)
    with _shown_getting_ready(server, share=share):
        studies = _studies(study, store)
        # Not through Click's envvar, which would split one folder's name at its spaces.
        folders = folder or [os.environ.get("CIRPLANT_COLLECTION") or SAMPLE]
        collection = Collection.open(
            folders, split=split, images=images, model=model, progress=log_progress(), wait=False
        )
        warn_if_offline(collection)
        names, features = composer_settings(composer, features)
        composers = [
            composer_for(collection, n, None if n in (DEFAULT, "blend") else features)
            for n in names
        ]
        service = SearchService(
            collection,
            composers,
            studies.registry,
            public=public,
            dates_and_places=dates_and_places,
        )
    studies.composers = service.composers.all
    if service.public:
        studies.names = list(dict.fromkeys([studies.default, PRACTICE]))
    if on_space() and collection.location == SAMPLE:
        service.composers.start_training()
    server.run(service, studies, say)


def serve_study(
    name: o.StudyName,
    composer: o.Composers = None,
    features: o.Features = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    auth: Auth = None,
    share: Share = False,
    store: o.Store = None,
) -> None:
    """Serve one study's judging and results pages, and nothing else."""
    from ..web.server import WebServer

    listening, studies = _listening(host, port, auth, share), _studies(name, store)
    on = Study.open(name).design.taught_on
    composers = [open_composer(each, features=features, on=on) for each in composer or []]
    studies.names, studies.composers = (
        [studies.default],
        lambda: [*composers, open_composer(DEFAULT)],
    )
    WebServer(listening, None).run(None, studies, say)
