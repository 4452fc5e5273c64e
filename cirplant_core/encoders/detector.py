"""Pixels -> the people, animals and things in them, by DETR, as one row of numbers a picture."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageStat

from ..errors import CirplantError, first_line
from ..storage.downloads import model_folder, weight_files
from .base import Encoder, Lazy, Preprocessing, best_device, space_of, uses_openvino
from .device_lock import device_turn
from .libraries import quiet_transformers
from .resnet import translate_timm

DETECTOR = "facebook/detr-resnet-50"
# DETR is usually given 800 pixels. Counts and sizes of what matters rank as well from 320.
PREPROCESSING = Preprocessing(320, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), 3)
_KEPT = 24
ROW_WIDTH = 1 + 6 * _KEPT
_BACKBONE = "model.backbone.conv_encoder.model."
_CHECKED_SPACE = "d3e45ad499054a0f"  # The OpenVINO graph is checked against these weights only.

Detect = Callable[[np.ndarray], np.ndarray]  # Pixels -> each query's class logits and box.


class Regions(NamedTuple):
    """Arrays [pictures, regions], surest first. Places and sizes are shares of the picture's."""

    category: np.ndarray  # COCO's id.
    confidence: np.ndarray
    x: np.ndarray
    y: np.ndarray
    width: np.ndarray
    height: np.ndarray


def as_row(regions: np.ndarray, picture: Image.Image) -> np.ndarray:
    """`regions` has a line of Regions' fields for each. The picture's brightness goes first."""
    kept = np.zeros((_KEPT, 6), np.float32)
    kept[: len(regions)] = regions[:_KEPT]
    return np.append(ImageStat.Stat(picture.convert("L")).mean[0] / 255, kept).astype(np.float32)


def from_rows(rows: np.ndarray) -> tuple[Regions, np.ndarray]:
    """The regions, and each picture's brightness from 0 to 1."""
    return Regions(*rows[:, 1:].reshape(len(rows), _KEPT, 6).transpose(2, 0, 1)), rows[:, 0]


class Detector(Encoder):
    def __init__(self, name: str) -> None:
        self.name, self._files = name, weight_files(model_folder(name))
        if len(self._files) != 1 or self._files[0].suffix != ".safetensors":
            raise CirplantError(f"{name!r} has no model.safetensors. Give a copy of {DETECTOR}.")
        self.space = space_of(self._files, PREPROCESSING)
        self._detect = Lazy(self._load)

    def _load(self) -> Detect:
        try:
            if self.space == _CHECKED_SPACE and uses_openvino():
                return _on_openvino(self._files[0])
            return _on_transformers(self._files[0])
        except CirplantError:
            raise
        except Exception as error:  # Each library has its own types for a damaged file.
            raise CirplantError(
                f"Cannot load the detector {self.name!r}: {first_line(error)}. Fetch it again."
            ) from error

    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        from scipy.special import softmax

        rows = []
        for image in images:
            (found,) = self._detect()(PREPROCESSING(image)[None])
            chances = softmax(found[:, :-4], axis=1)[:, :-1]  # The last class is "nothing".
            regions = np.column_stack([chances.argmax(1), chances.max(1), found[:, -4:]])
            rows.append(as_row(regions[np.argsort(-regions[:, 1])], image))
        return np.stack(rows)


def _on_openvino(path: Path) -> Detect:
    from .openvino_base import compiled
    from .openvino_detector import detector_graph

    return compiled(path, lambda checkpoint, _: detector_graph(checkpoint, PREPROCESSING.side))


def _on_transformers(path: Path) -> Detect:
    """The checkpoint's backbone is timm's, which would need torchvision. So it is translated."""
    import torch
    from safetensors.torch import load_file

    weights = load_file(path)
    inner = [key for key in weights if key.startswith(_BACKBONE)]
    backbone, renamed = translate_timm({k.removeprefix(_BACKBONE): weights.pop(k) for k in inner})
    backbone.out_features = ["stage4"]
    weights |= {_BACKBONE + key: tensor for key, tensor in renamed.items()}
    with quiet_transformers() as transformers:
        config = transformers.DetrConfig.from_pretrained(path.parent, backbone_config=backbone)
        model = transformers.DetrForObjectDetection.from_pretrained(
            None, config=config, state_dict=weights
        )
    with device_turn():
        model.to(best_device()).eval().requires_grad_(False)

    @device_turn()
    def detect(pixels: np.ndarray) -> np.ndarray:
        found = model(torch.from_numpy(pixels).to(model.device))
        return np.asarray(torch.cat([found.logits, found.pred_boxes], dim=2).cpu())

    return detect
