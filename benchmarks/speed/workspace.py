"""The inputs that the parts of the speed benchmark share."""

import os
import random
from functools import cached_property
from pathlib import Path

from cirplant_core import Collection, images

from ..flickr import Flickr
from . import synthetic
from .figures import in_new_process


class Workspace:
    """The Flickr photos, and a folder that keeps generated inputs and indexes between runs.

    Attributes:
        paths: The Flickr photos, sorted.
        sentences: Phrases from the captions. Each comes once, so no cache has seen it.
    """

    def __init__(self, flickr: Flickr, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["CIRPLANT_HOME"] = str(folder / "home")
        self.folder = folder
        self._images = flickr.images
        self.paths = sorted(flickr.images.glob("*.jpg"))

        distinct: set[str] = set()
        for name in flickr.captions:
            distinct.update(flickr.phrases(name))
        phrases = sorted(distinct)
        random.Random(0).shuffle(phrases)
        self.sentences = iter(phrases)

    @cached_property
    def photos(self) -> Collection:
        """The Flickr photos, indexed, with both towers of the model loaded."""
        photos = Collection.open(self._images)
        photos.wait_for_parts()
        photos.encoder.encode_texts(["warming up"])
        photos.encoder.encode_images([images.load(self.paths[0], 224)])
        return photos

    def rclip_models(self) -> Path:
        """The folder that `rclip_way` runs from."""
        from . import rclip_way

        folder = self.folder / "rclip"
        if not rclip_way.is_exported(folder):
            in_new_process(rclip_way.export, folder, len(self.paths))
        return folder

    def synthetic_collection(self, size: int) -> Path:
        """An indexed folder of so many synthetic pictures."""
        folder = self.folder / str(size)
        synthetic.write_collection(self.photos, size, folder)
        return folder
