"""A composer's own image tower, as an encoder whose vectors are cached like any other's."""

import json
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..encoders import Encoder
from ..errors import CirplantError
from ..storage.files import content_hash
from .outside_calls import checked_call, checked_vectors


class ImageTowerEncoder(Encoder):
    def __init__(self, composer: object, name: str | None, version: int | str) -> None:
        owner = type(composer).__name__
        if not (name and isinstance(name, str)):
            raise CirplantError(
                f"{owner}.encode_images needs a name to cache its vectors under. Set "
                '`tower = "a-name"` on the class.'
            )
        self._composer = composer
        self.name = f"{owner}.encode_images ({name}, version {version})"
        self.space = content_hash(json.dumps(["tower", name, str(version)]).encode())[:16]

    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        shape = (len(images), None)
        vectors = checked_call(self._composer, "encode_images", list(images), shape=shape)
        return checked_vectors(self._composer, "encode_images", vectors)
