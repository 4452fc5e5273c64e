"""ResNet features from before the last layer, as the paper uses them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from ..errors import CirplantError, first_line
from ..hub import model_folder, weight_files
from ..pickles import load_torch
from .base import Encoder, Lazy, Preprocessing, best_device, quiet_transformers, space_of

# torchvision's IMAGENET1K_V1 files. Its DEFAULT weights are a later training.
TORCHVISION_FILES = {
    "resnet18": "resnet18-f37072fd.pth",
    "resnet50": "resnet50-0676ba61.pth",
    "resnet101": "resnet101-63fe2227.pth",
    "resnet152": "resnet152-394f9c45.pth",
}
_TORCHVISION_HOST = "https://download.pytorch.org/models/"
# The one transform in the authors' code. What made their published features is not known.
PREPROCESSING = Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225), 2, short_side=224)
_RENAMES = (
    (r"^conv1\.", "embedder.embedder.convolution."),
    (r"^bn1\.", "embedder.embedder.normalization."),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
)


class ResNetEncoder(Encoder):
    """`name` is a key of TORCHVISION_FILES, or a transformers or timm ResNet's name or folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._files = [] if name in TORCHVISION_FILES else weight_files(model_folder(name))
        self.space = space_of(TORCHVISION_FILES.get(name) or self._files, PREPROCESSING)
        self._model = Lazy(self._load)

    def _weights(self) -> Any:
        import torch
        from safetensors.torch import load_file

        if self.name in TORCHVISION_FILES:
            url = _TORCHVISION_HOST + TORCHVISION_FILES[self.name]
            return torch.hub.load_state_dict_from_url(url, check_hash=True, weights_only=True)
        (file,) = self._files
        return load_file(file) if file.suffix == ".safetensors" else load_torch(file)

    def _load(self) -> Any:
        try:
            weights = self._weights()
            if "conv1.weight" in weights:
                model = from_torchvision(weights)
            else:
                model = quiet_transformers().ResNetModel.from_pretrained(self._files[0].parent)
        except (OSError, RuntimeError, ValueError) as error:
            raise CirplantError(
                f"Cannot load the ResNet {self.name!r}: {first_line(error)}. Check your "
                "connection, or give features that are already extracted with --features."
            ) from error
        return model.to(best_device()).eval().requires_grad_(False)

    def encode_images(self, images: Sequence[Image.Image]) -> np.ndarray:
        import torch

        model = self._model()
        pixels = torch.from_numpy(np.stack([PREPROCESSING(image) for image in images]))
        return np.asarray(model(pixels.to(model.device)).pooler_output.flatten(1).cpu())


def from_torchvision(weights: Mapping[str, Any]) -> Any:
    """transformers' ResNet is torchvision's under other names, which spares us the dependency."""
    renamed, depths = {}, [0, 0, 0, 0]
    for key, tensor in weights.items():
        if key.startswith("fc."):
            continue
        if block := re.match(r"layer(\d)\.(\d+)\.(.*)", key):
            stage, number, rest = int(block[1]) - 1, int(block[2]), block[3]
            depths[stage] = max(depths[stage], number + 1)
            if part := re.match(r"(conv|bn)(\d)\.(.*)", rest):
                kind = "convolution" if part[1] == "conv" else "normalization"
                rest = f"layer.{int(part[2]) - 1}.{kind}.{part[3]}"
            key = f"encoder.stages.{stage}.layers.{number}.{rest}"
        for old, new in _RENAMES:
            key = re.sub(old, new, key)
        renamed[key] = tensor
    bottleneck = "layer1.0.conv3.weight" in weights
    last = "bn3" if bottleneck else "bn2"
    transformers = quiet_transformers()
    config = transformers.ResNetConfig(
        embedding_size=len(weights["bn1.weight"]),
        hidden_sizes=[len(weights[f"layer{stage}.0.{last}.weight"]) for stage in (1, 2, 3, 4)],
        depths=depths,
        layer_type="bottleneck" if bottleneck else "basic",
    )
    model = transformers.ResNetModel(config)
    model.load_state_dict(renamed)
    return model
