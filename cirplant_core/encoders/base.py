"""What every encoder offers, and the pieces they share."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache
from PIL import Image
from threadpoolctl import ThreadpoolController

from ..storage import content_hash

T = TypeVar("T")
REMEMBERED_SENTENCES = 8192
# After even a small product, BLAS's threads spin for a while and halve the encoder's speed.
one_blas_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")


class Encoded(NamedTuple):
    """What one pass of a model gives for some pictures."""

    vectors: np.ndarray
    parts: np.ndarray | None = None  # A record of the encoder's `part_type` for each picture.


class Encoder(ABC):
    """Pixels -> vectors. `space` is equal for two encoders only if their vectors may be mixed."""

    name: str
    space: str
    part_type: np.dtype | None = None  # The layout of a picture's parts, if it gives any.

    @abstractmethod
    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        """RGB pictures -> an array with one vector for each."""

    def encode_with_parts(self, images: Sequence[Image.Image]) -> Encoded:
        """The same vectors, and from the same pass each picture's parts, if it gives any."""
        return Encoded(self.encode_images(images))


class WeakMatch(NamedTuple):
    """A sentence matches no picture well if its best cosines are below both limits."""

    best: float
    mean_of_best_three: float


class TextImageEncoder(Encoder):
    """Pixels and words -> unit vectors in one space."""

    weak_match: WeakMatch | None = None  # None if the limits have not been measured for this model.
    least_cosine_if_shown = -1.0  # Between a phrase and a picture that shows it, where measured.
    # Whether a caption's vector has been measured to stand in for that of its plain words.
    caption_serves_for_words = False
    tells_documents = False  # Whether its vectors tell a screenshot or a sign from a photo.

    def __init__(self) -> None:
        self._sentences: LRUCache[str, np.ndarray] = LRUCache(REMEMBERED_SENTENCES)
        self._sentence_lock = threading.Lock()

    @abstractmethod
    def _encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """What a subclass writes: the model's own pass, with no cache."""

    def is_truncated(self, text: str) -> bool:
        """Whether the text is longer than the model reads."""
        return False

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text. Only those that were not seen lately go to the model."""
        with self._sentence_lock:
            # Results are collected here, since a long list would push its own out of the cache.
            vectors = {text: self._sentences[text] for text in texts if text in self._sentences}
            new = [text for text in dict.fromkeys(texts) if text not in vectors]
            if new:
                vectors.update(zip(new, self._encode_texts(new), strict=True))
                self._sentences.update(vectors)
        return np.stack([vectors[text] for text in texts])


@dataclass(frozen=True)
class Preprocessing:
    """Squash to `side`, or with `short_side` resize to that and crop the centre."""

    side: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    resample: int
    short_side: int | None = None

    def __call__(self, image: Image.Image) -> np.ndarray:
        """The model's input for a picture, as [channels, side, side]."""
        if self.short_side is None:
            image = image.resize((self.side, self.side), self.resample)
        else:
            crop = min(image.size) * self.side / self.short_side
            left = (image.width - crop) / 2
            top = (image.height - crop) / 2
            box = (left, top, left + crop, top + crop)
            image = image.resize((self.side, self.side), self.resample, box)
        pixels = np.asarray(image, dtype=np.float32).transpose(2, 0, 1) / 255
        mean = np.array(self.mean, np.float32)[:, None, None]
        std = np.array(self.std, np.float32)[:, None, None]
        return np.ascontiguousarray((pixels - mean) / std)


def space_of(weights: Sequence[Path] | str, preprocessing: Preprocessing) -> str:
    """Names a vector space by content, so that a model may be moved or renamed but not changed."""
    parts = [json.dumps(asdict(preprocessing)).encode()]
    if isinstance(weights, str):
        parts.append(weights.encode())
    else:
        for path in weights:
            # Hash samples from all through the file: hashing gigabytes would slow every start.
            with path.open("rb") as file:
                for offset in np.linspace(0, path.stat().st_size, 512, endpoint=False):
                    file.seek(int(offset))
                    parts.append(file.read(512))
    return content_hash(b"".join(parts))[:16]


class Lazy(Generic[T]):
    """A value made on first use, once, however many threads ask."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._made: list[T] = []
        self._lock = threading.Lock()

    def __call__(self) -> T:
        with self._lock:
            if not self._made:
                self._made.append(self._make())
        return self._made[0]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis, as float32."""
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))  # Quicker than `norm`.
    return np.asarray(vectors / np.maximum(lengths[..., None], 1e-12))
