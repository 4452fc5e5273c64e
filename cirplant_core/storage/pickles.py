"""Other people's pickles, opened through an allow-list so that they cannot run code."""

import argparse
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import CirplantError, first_line

# All that a pickled NumPy array asks for, each as its module and its name.
_ARRAY_GLOBALS = {
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.numeric", "_frombuffer"),
    ("_codecs", "encode"),
}
_LIGHTNING_CLASSES = (
    "pytorch_lightning.callbacks.model_checkpoint.ModelCheckpoint",
    "pytorch_lightning.callbacks.early_stopping.EarlyStopping",
)


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")  # NumPy 2 renamed it.
        if (module, name) not in _ARRAY_GLOBALS:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not allowed")
        return super().find_class(module, name)


def load_array(path: Path) -> np.ndarray:
    """Return the NumPy array in a pickle, as float32."""
    try:
        with path.open("rb") as file:
            array = _ArrayUnpickler(file, encoding="latin1").load()
        return np.asarray(array, dtype=np.float32)
    except Exception as error:  # A damaged pickle raises nearly any type.
        raise CirplantError(
            f"Cannot read the feature {path}: {first_line(error)}. Fetch the features again."
        ) from error


def load_torch(path: Path) -> Any:
    """Return the weights and settings in a PyTorch file, on the CPU."""
    import torch

    # Lightning 1.3 keys its callbacks by class. Empty classes take their place.
    stand_ins = [(type("StandIn", (), {}), name) for name in _LIGHTNING_CLASSES]
    try:
        with torch.serialization.safe_globals([argparse.Namespace, *stand_ins]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise CirplantError(
            f"{path} is damaged, or holds objects other than weights and settings, which could "
            "run code. Fetch it again, or save its state_dict alone."
        ) from error
    except Exception as error:
        raise CirplantError(
            f"Cannot read {path} as a PyTorch file: {first_line(error)}. Fetch it again."
        ) from error
