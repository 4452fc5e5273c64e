"""A picture's thumbnail. It is always made in one way, so equal pixels give equal bytes."""

from PIL import Image

from .. import images
from ..errors import CirplantError
from ..storage.files import content_hash
from .catalogue.catalogue import Catalogue, FileRecord
from .folders.roots import Roots

_KEPT_SIDE = 1024  # Pictures wait for their batch at no more than this size.


def working_pixels(data: bytes) -> Image.Image:
    pixels = images.decode(data, images.WORKING_SIDE)
    return pixels.reduce(2) if min(pixels.size) > _KEPT_SIDE else pixels


def thumbnail_of(catalogue: Catalogue, roots: Roots, entry: FileRecord) -> bytes:
    """A picture whose vector was already there gets its thumbnail when that is first asked for."""
    digest, path = entry.hash or "", roots.root_of(entry.id) / entry.path
    if (jpeg := catalogue.thumbnail(digest)) is not None:
        return jpeg
    try:
        if content_hash(data := images.read_bytes(path)) != digest:
            raise images.UnreadableImage("it has changed since it was indexed; index it again")
        jpeg = images.to_jpeg(working_pixels(data), images.THUMBNAIL_SIDE)
    except OSError as error:
        raise CirplantError(
            f"Cannot read {entry.id}: {error.strerror}. Check its drive."
        ) from error
    except images.UnreadableImage as error:
        raise CirplantError(f"Cannot use {entry.id}: {error}.") from error
    catalogue.add_thumbnails({digest: jpeg})
    return jpeg
