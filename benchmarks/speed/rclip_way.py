"""A baseline that follows rclip 3: CLIP ViT-B/32 at 256 pixels on ONNX Runtime.

Its weights are random, which does not change its speed. Run as a script, with a folder that
`export` has filled, it makes one whole search. Like rclip, it then imports no torch. Unlike rclip,
it has no tokenizer or database to load, and no folder to scan.
"""

import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

_SIDE = 256
_BATCH = 8
_TOKENS = 77


def is_exported(folder: Path) -> bool:
    return (folder / "vectors.npy").exists()


def export(folder: Path, pictures: int) -> None:
    """Writes both towers in ONNX, and an index of so many pictures."""
    import torch
    import transformers

    warnings.simplefilter("ignore")  # The tracer warns about shapes, which never change here.

    class Embedding(torch.nn.Module):
        def __init__(self, tower: Any) -> None:
            super().__init__()
            self.tower = tower

        def forward(self, values: torch.Tensor) -> torch.Tensor:
            return self.tower(values)[0]

    def save(name: str, tower: Any, example: torch.Tensor) -> None:
        model = Embedding(tower).eval()
        torch.onnx.export(model, (example,), folder / name, input_names=["input"], dynamo=False)

    folder.mkdir(parents=True, exist_ok=True)
    vision_config = transformers.CLIPVisionConfig(image_size=_SIDE, hidden_act="gelu")
    vision = transformers.CLIPVisionModelWithProjection(vision_config)
    save("vision.onnx", vision, torch.zeros(_BATCH, 3, _SIDE, _SIDE))
    text = transformers.CLIPTextModelWithProjection(transformers.CLIPTextConfig(hidden_act="gelu"))
    save("text.onnx", text, torch.ones(1, _TOKENS, dtype=torch.int64))
    np.save(folder / "vectors.npy", np.ones((pictures, 512), np.float32))


def _pixels(path: Path) -> np.ndarray:
    square = ImageOps.fit(Image.open(path).convert("RGB"), (_SIDE, _SIDE))
    channels = np.asarray(square, np.float32).transpose(2, 0, 1)
    return (channels / 255 - 0.45) / 0.27


class RclipWay:
    def __init__(self, folder: Path) -> None:
        self._session = onnxruntime.InferenceSession(folder / "vision.onnx")

    def index(self, paths: Sequence[Path]) -> None:
        """Encodes whole batches of photos. Threads read ahead, and no thumbnail is made."""
        assert len(paths) % _BATCH == 0, "The exported model takes only whole batches."
        with ThreadPoolExecutor() as readers:
            pixels = readers.map(_pixels, paths)
            for _ in range(len(paths) // _BATCH):
                batch = list(islice(pixels, _BATCH))
                self._session.run(None, {"input": np.stack(batch)})


def search(folder: Path) -> None:
    session = onnxruntime.InferenceSession(folder / "text.onnx")
    outputs = session.run(None, {"input": np.ones((1, _TOKENS), np.int64)})
    scores = np.load(folder / "vectors.npy") @ outputs[0][0]
    print(np.argsort(scores)[:12])


if __name__ == "__main__":
    search(Path(sys.argv[1]))
