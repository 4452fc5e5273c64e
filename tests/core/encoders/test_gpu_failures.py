"""A GPU that cannot run a model is not a damaged download. The messages are torch's own."""

from types import SimpleNamespace

import pytest
from PIL import Image

from cirplant_core import CirplantError
from cirplant_core.encoders import devices
from cirplant_core.encoders.clip import ClipEncoder
from cirplant_core.encoders.devices import device_turn
from tests.support.fakes import write_json

FAILURES = [
    ("cuda", "CUDA error: no kernel image is available for execution on the device", "no kernels"),
    ("cuda", "HIP error: invalid device function", "no kernels"),
    ("cuda", "CUDA out of memory. Tried to allocate 20.00 MiB.", "ran out of memory"),
    ("cuda", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate`", "out of memory"),
    ("mps", "MPS backend out of memory (MPS allocated: 9.02 GB)", "ran out of memory"),
    ("cuda", "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED", "GPU failed"),
]


@pytest.mark.slow
@pytest.mark.parametrize("when", ["loading", "running"])
@pytest.mark.parametrize(("device", "message", "cause"), FAILURES)
def test_the_cause_and_the_way_out_are_named(monkeypatch, tmp_path, when, device, message, cause):
    import torch
    import transformers

    def fail(*arguments):
        raise RuntimeError(message)

    monkeypatch.setattr(devices, "best_device", lambda: device)
    model = SimpleNamespace(device="cpu", get_image_features=fail, dtype=torch.float32)
    model.to = fail if when == "loading" else lambda device: model
    model.eval = model.requires_grad_ = lambda *_: model
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", lambda *_, **__: model)
    write_json(tmp_path / "config.json", {"model_type": "siglip"})
    preprocessing = {"size": 8, "image_mean": [0] * 3, "image_std": [1] * 3, "resample": 2}
    write_json(tmp_path / "preprocessor_config.json", preprocessing)
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    with pytest.raises(CirplantError, match=f"{cause}.*CIRPLANT_DEVICE=cpu") as raised:
        ClipEncoder(str(tmp_path)).encode_images([Image.new("RGB", (8, 8))])
    assert message in str(raised.value) and "Fetch" not in str(raised.value)


@pytest.mark.parametrize(
    ("device", "message"), [("cuda", "shapes cannot be multiplied"), ("cpu", "out of memory")]
)
def test_the_gpu_is_not_blamed_for_other_faults(monkeypatch, device, message):
    monkeypatch.setattr(devices, "best_device", lambda: device)
    with pytest.raises(RuntimeError, match=message), device_turn():
        raise RuntimeError(message)
