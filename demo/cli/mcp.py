"""The command `mcp`."""

import importlib
import sys

from cirplant_core import Collection, Composer

from . import options as o
from .opening import composer_for, warn_if_offline
from .output import log_progress

# Each brings native libraries of its own.
_NATIVE_MODULES = ("numpy", "scipy.linalg", "scipy.spatial", "scipy.special", "faiss", "torch")


def _load_native_libraries() -> None:
    """On Windows, a library that inspects standard input as it loads waits for any read of it.

    The server always has a read pending, so a later import would hang until the next message.
    Elsewhere the handshake need not wait for these.
    """
    if sys.platform == "win32":
        for name in _NATIVE_MODULES:
            importlib.import_module(name)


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

    _load_native_libraries()
    serve_over_stdio(open_photos)
