"""The commands `serve` and `study serve`.

The web server's modules are imported inside the functions, so that --help does not wait for them.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cirplant_core import CirplantError, Collection, Composer, Study
from cirplant_core.background import Job
from cirplant_core.composers import DEFAULT, open_composer
from cirplant_core.datasets import SAMPLE
from cirplant_core.study import PRACTICE, Mirror, StudyRegistry

from ..hosting.environment import TITLE_VARIABLE, composer_settings, on_space
from . import options
from .opening import open_collection_for_server, prepare_composer
from .output import console, say, warn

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
_QUICK_START_SECONDS = 1.5  # A start that takes longer gets a page that shows its progress.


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
        Option(help=f"{options.COMPOSER_HELP} May be repeated; the first is the default."),
    ] = None,
    features: options.Features = None,
    images: options.Images = None,
    model: options.Model = None,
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
    dates_and_places: Annotated[
        bool | None,
        Option(
            envvar="CIRPLANT_DATES_AND_PLACES",
            help="Show and search the photos' dates, towns, labels and text. When off, downloads "
            "are copies without metadata. [default: on, but off in public]",
        ),
    ] = None,
    auth: Auth = None,
    share: Share = False,
    study: Annotated[
        str | None, Option(envvar="CIRPLANT_STUDY", help="The study that the Judge page runs.")
    ] = None,
    store: options.Store = None,
    browse: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Open the app on a collection."""
    from ..web.limits import PRIVATE, PUBLIC
    from ..web.server import WebServer
    from ..web.service import SearchService

    listening = _check_listening(host, port, auth, share)
    # With --public there may be a proxy on this machine, whose visitors would pass for the owner.
    has_owner = share and not auth and not public
    public = is_public(listening, asked=public)
    server = WebServer(listening, PUBLIC if public else PRIVATE, browse=browse, has_owner=has_owner)
    # Not through Click's envvar, which would split one folder's name at its spaces.
    folders = folder or [os.environ.get("CIRPLANT_COLLECTION") or SAMPLE]

    with _listen_if_slow(server, share=share):
        studies = _open_studies(study, store)
        collection = open_collection_for_server(folders, split, images, model)
        service = SearchService(
            collection,
            _prepare_composers(collection, composer, features),
            studies.registry,
            public=public,
            dates_and_places=dates_and_places,
        )

    # On a Space, the pictures' folder has a name that means nothing.
    service.collection.name = os.environ.get(TITLE_VARIABLE) or service.collection.name
    studies.composers = service.composers.all
    if public:
        studies.names = list(dict.fromkeys([studies.default, PRACTICE]))
    if on_space() and collection.location == SAMPLE:
        service.composers.start_training()
    server.run(service, studies, say)


def serve_study(
    name: options.StudyName,
    composer: options.Composers = None,
    features: options.Features = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    auth: Auth = None,
    share: Share = False,
    store: options.Store = None,
) -> None:
    """Serve one study's judging and results pages, and nothing else."""
    from ..web.server import WebServer

    listening = _check_listening(host, port, auth, share)
    studies = _open_studies(name, store)
    location = Study.open(name).design.taught_on
    composers = [open_composer(each, features=features, on=location) for each in composer or []]
    studies.names = [studies.default]
    studies.composers = lambda: [*composers, open_composer(DEFAULT)]
    WebServer(listening, limits=None).run(None, studies, say)


def _check_listening(host: str, port: int | None, auth: str | None, share: bool) -> "Listening":
    from ..hosting.launcher import Listening

    if auth is not None:
        user, _, password = auth.partition(":")
        if not (user and password):
            raise CirplantError("--auth needs a user name and a password, written USER:PASSWORD.")
    listening = Listening(host.strip("[] ") or "0.0.0.0", port, auth, share)
    listening.free_port()  # A port in use is refused before the model is downloaded.
    return listening


def is_public(listening: "Listening", asked: bool | None) -> bool:
    """Whether to serve as to strangers. `asked` is --public or --no-public, if either was given.

    Where others can come in without a password, they are taken for strangers.
    """
    from ..hosting.launcher import is_loopback

    if asked:
        return True
    if listening.auth:
        return False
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


def _open_studies(source: str | None, store: str | None) -> "Studies":
    """The server's studies, with the one that `source` names as the default."""
    from ..web.studies import NOT_KEPT, Studies

    options.check_store_has_study(store, source)
    studies = Studies(StudyRegistry(), disk_is_wiped=on_space())
    if not source:
        return studies
    study = studies.registry.take_in(source)
    studies.default = study.name
    if store:
        studies.mirror = Mirror(study, store)
        study.remember_store(store)
    if studies.would_lose_answers(study):
        warn(NOT_KEPT)
    return studies


def _prepare_composers(
    collection: Collection, names: list[str] | None, features: str | None
) -> list[Composer]:
    """The composers that the flags or the environment name."""
    settings = composer_settings(names, features)
    composers = []
    for name in settings.names:
        takes_features = name not in (DEFAULT, "blend")
        own_features = settings.features if takes_features else None
        composers.append(prepare_composer(collection, name, own_features))
    return composers


@contextmanager
def _listen_if_slow(server: "WebServer", *, share: bool) -> Iterator[None]:
    """If the block takes long, open the port meanwhile and say where its progress is shown."""

    def listen_soon(job: Job) -> None:
        job.sleep(_QUICK_START_SECONDS)
        with suppress(CirplantError):  # `WebServer.run` meets the same error, and reports it.
            address = server.listen().local_url
            job.check()
            console.print(f"Getting ready. Follow it at {address}/")

    early_listener = Job("Opening the port")
    # Spaces takes an open port to mean that the app is ready, and a share link's tunnel would
    # outlive a SIGTERM that came before `WebServer.run`.
    if not (on_space() or share):
        early_listener.start(listen_soon)
    try:
        yield
    except BaseException:
        early_listener.stop(patiently=True)
        server.close()
        raise
    early_listener.stopping.set()
