"""rclip 3's way: CLIP ViT-B/32 at 256 pixels on ONNX Runtime. Its weights here are random.

Run as a script with a folder that `export` has filled, it is one whole search. Like rclip, it then
imports no torch. It is spared rclip's tokenizer, database and look through the folder.
"""

import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

_SIDE, _BATCH, _WORDS = 256, 8, 77


def export(folder: Path, pictures: int) -> None:
    if (folder / "vectors.npy").exists():
        return
    import torch
    import transformers as t

    warnings.simplefilter("ignore")  # The tracer's, about shapes that we never change.

    class Embedding(torch.nn.Module):
        def __init__(self, tower: Any) -> None:
            super().__init__()
            self.tower = tower

        def forward(self, values: torch.Tensor) -> torch.Tensor:
            return self.tower(values)[0]

    folder.mkdir(parents=True, exist_ok=True)
    vision = t.CLIPVisionModelWithProjection(
        t.CLIPVisionConfig(image_size=_SIDE, hidden_act="gelu")
    )
    text = t.CLIPTextModelWithProjection(t.CLIPTextConfig(hidden_act="gelu"))
    for name, tower, example in (
        ("vision", vision, torch.zeros(_BATCH, 3, _SIDE, _SIDE)),
        ("text", text, torch.ones(1, _WORDS, dtype=torch.int64)),
    ):
        model, path = Embedding(tower).eval(), folder / f"{name}.onnx"
        torch.onnx.export(model, (example,), path, input_names=["input"], dynamo=False)
    np.save(folder / "vectors.npy", np.ones((pictures, 512), np.float32))


def _pixels(path: Path) -> np.ndarray:
    square = ImageOps.fit(Image.open(path).convert("RGB"), (_SIDE, _SIDE))
    return (np.asarray(square, np.float32).transpose(2, 0, 1) / 255 - 0.45) / 0.27


class RclipWay:
    def __init__(self, folder: Path) -> None:
        self._session = onnxruntime.InferenceSession(folder / "vision.onnx")

    def index(self, paths: Sequence[Path]) -> None:
        """Whole batches only. Threads read ahead of the model, and no thumbnail is made."""
        with ThreadPoolExecutor() as readers:
            for batch in zip(*[readers.map(_pixels, paths)] * _BATCH, strict=True):
                self._session.run(None, {"input": np.stack(batch)})


def search(folder: Path) -> None:
    session = onnxruntime.InferenceSession(folder / "text.onnx")
    (words,) = session.run(None, {"input": np.ones((1, _WORDS), np.int64)})
    print(np.argsort(np.load(folder / "vectors.npy") @ words[0])[:12])


if __name__ == "__main__":
    search(Path(sys.argv[1]))
