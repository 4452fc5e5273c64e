"""What a closer look at a picture records: a larger encoder's vector, then its regions."""

import os
from collections.abc import Sequence

import numpy as np
from PIL import Image

from ..storage.files import content_hash
from . import open_encoder, open_text_image_encoder
from .base import Encoder
from .clip import LARGE_MODEL
from .detector import DETECTOR, ROW_WIDTH

VECTOR, REGIONS = slice(-ROW_WIDTH), slice(-ROW_WIDTH, None)


class CloserEncoder(Encoder):
    """Making one downloads both models."""

    def __init__(self) -> None:
        self.large = open_text_image_encoder(os.environ.get("CIRPLANT_LARGE_MODEL") or LARGE_MODEL)
        self.detector = open_encoder(os.environ.get("CIRPLANT_DETECTOR") or DETECTOR)
        self.name = f"{self.large.name} with {self.detector.name}"
        self.space = content_hash(f"{self.large.space} {self.detector.space}".encode())[:16]

    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        return np.hstack([self.large.encode_images(images), self.detector.encode_images(images)])
