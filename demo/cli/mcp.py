"""The command `mcp`."""

import importlib
import sys

from . import options
from .opening import open_collection_for_server, prepare_composer

# Each brings native libraries of its own.
_NATIVE_MODULES = ("numpy", "scipy.linalg", "scipy.spatial", "scipy.special", "faiss", "torch")


def mcp(
    folder: options.Folders,
    composer: options.Composer = None,
    features: options.Features = None,
    split: options.Split = None,
    images: options.Images = None,
    model: options.Model = None,
) -> None:
    """Offer search and the dialogue to an assistant, over standard input and output."""
    from ..mcp_server import OpenedPhotos, serve_over_stdio

    def open_photos() -> OpenedPhotos:
        collection = open_collection_for_server(folder, split, images, model)
        return OpenedPhotos(collection, prepare_composer(collection, composer, features))

    if sys.platform == "win32":
        _load_native_libraries()
    serve_over_stdio(open_photos)


def _load_native_libraries() -> None:
    """On Windows, a library that inspects standard input as it loads waits for any read of it.

    The server always has a read pending, so a later import would hang until the next message.
    Elsewhere the handshake need not wait for these.
    """
    for name in _NATIVE_MODULES:
        importlib.import_module(name)
