"""The command `mcp`."""

from cirplant_core import Collection, Composer

from . import options as o
from .opening import composer_for, warn_if_offline
from .output import log_progress


def mcp(
    folder: o.Folders,
    composer: o.Composer = None,
    features: o.Features = None,
    split: o.Split = None,
    images: o.Images = None,
    model: o.Model = None,
) -> None:
    """Offer search and the dialogue to an assistant, over standard input and output."""
    from ..mcp_server import serve_over_stdio

    def open_photos() -> tuple[Collection, Composer]:
        collection = Collection.open(
            folder, split=split, images=images, model=model, progress=log_progress(), wait=False
        )
        warn_if_offline(collection)
        return collection, composer_for(collection, composer, features)

    serve_over_stdio(open_photos)
