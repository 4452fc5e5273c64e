"""What a user would write instead: Pillow, transformers in fp32, and a flat faiss index."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import torch
from PIL import Image, ImageOps

from cirplant_core.composers.blend import slerp
from cirplant_core.encoders import unit
from cirplant_core.encoders.clip import DEFAULT_MODEL
from cirplant_core.encoders.libraries import quiet_transformers
from cirplant_core.storage.downloads import model_folder

_BATCH = 16


class Baseline:
    def __init__(self) -> None:
        folder, options = model_folder(DEFAULT_MODEL), {"trust_remote_code": False}
        with quiet_transformers() as transformers:
            self._model = transformers.AutoModel.from_pretrained(folder, **options).eval()
            self._processor = transformers.AutoProcessor.from_pretrained(folder, **options)

    @torch.inference_mode()
    def index(self, paths: Sequence[Path]) -> Any:
        flat = faiss.IndexFlatIP(self._model.config.vision_config.hidden_size)
        for start in range(0, len(paths), _BATCH):
            opened = map(Image.open, paths[start : start + _BATCH])
            pictures = [ImageOps.exif_transpose(each).convert("RGB") for each in opened]
            pixels = self._processor(images=pictures, return_tensors="pt")
            flat.add(unit(self._model.get_image_features(**pixels).pooler_output.numpy()))
            for picture in pictures:
                picture.thumbnail((400, 400))
                picture.save(io.BytesIO(), "JPEG")
        return flat

    @torch.inference_mode()
    def turn(self, flat: Any, reference: int, sentence: str) -> np.ndarray:
        tokens = self._processor(
            text=[sentence], padding="max_length", max_length=64, return_tensors="pt"
        )
        words = unit(self._model.get_text_features(**tokens).pooler_output.numpy())[0]
        return np.asarray(
            flat.search(slerp(flat.reconstruct(reference), words, 0.85)[None], 13)[1][0]
        )
