"""A baseline that a user might write: Pillow, transformers in fp32, and a flat faiss index."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import torch
from PIL import Image, ImageOps

from cirplant_core.composers.blend import slerp
from cirplant_core.encoders import DEFAULT_MODEL, unit
from cirplant_core.encoders.libraries import quiet_transformers
from cirplant_core.storage import model_folder

from ..common import PAGE, SENTENCE_SHARE

_BATCH = 16


class TransformersWay:
    def __init__(self) -> None:
        folder = model_folder(DEFAULT_MODEL)
        with quiet_transformers() as transformers:
            model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=False)
            processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        self._model = model.eval()
        self._processor = processor

    @torch.inference_mode()
    def index(self, paths: Sequence[Path]) -> Any:
        """Encodes the photos and makes their thumbnails. Returns the faiss index."""
        flat = faiss.IndexFlatIP(self._model.config.vision_config.hidden_size)
        for start in range(0, len(paths), _BATCH):
            batch = paths[start : start + _BATCH]
            pictures = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in batch]
            pixels = self._processor(images=pictures, return_tensors="pt")
            vectors = self._model.get_image_features(**pixels).pooler_output.numpy()
            flat.add(unit(vectors))
            for picture in pictures:
                picture.thumbnail((400, 400))
                picture.save(io.BytesIO(), "JPEG")
        return flat

    @torch.inference_mode()
    def turn(self, flat: Any, reference_row: int, sentence: str) -> np.ndarray:
        """The rows of a page of results, with one to spare for the reference itself."""
        tokens = self._processor(
            text=[sentence], padding="max_length", max_length=64, return_tensors="pt"
        )
        words = unit(self._model.get_text_features(**tokens).pooler_output.numpy())[0]
        query = slerp(flat.reconstruct(reference_row), words, SENTENCE_SHARE)
        _scores, rows = flat.search(query[None], PAGE + 1)
        return np.asarray(rows[0])
