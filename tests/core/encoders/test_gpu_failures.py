"""A GPU that cannot run a model is not a damaged download. The messages are torch's own."""

from types import SimpleNamespace

import numpy as np
import pytest

from cirplant_core import CirplantError
from cirplant_core.encoders import base, clip
from cirplant_core.encoders.device_lock import device_turn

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
    import transformers

    def fail(*arguments):
        raise RuntimeError(message)

    monkeypatch.setattr(base, "best_device", lambda: device)
    model = SimpleNamespace(device="cpu", get_text_features=fail)
    model.to = fail if when == "loading" else lambda device: model
    model.eval = model.requires_grad_ = lambda *_: model
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", lambda *_, **__: model)
    encoder = SimpleNamespace(_folder=tmp_path)
    with pytest.raises(CirplantError, match=f"{cause}.*CIRPLANT_DEVICE=cpu") as raised:
        runtime = clip.ClipEncoder._loading(encoder, lambda: clip.TorchRuntime(tmp_path, device))
        runtime.texts(np.zeros((1, 4), int))
    assert message in str(raised.value) and "Fetch" not in str(raised.value)


@pytest.mark.parametrize(
    ("device", "message"), [("cuda", "shapes cannot be multiplied"), ("cpu", "out of memory")]
)
def test_the_gpu_is_not_blamed_for_other_faults(monkeypatch, device, message):
    monkeypatch.setattr(base, "best_device", lambda: device)
    with pytest.raises(RuntimeError, match=message), device_turn():
        raise RuntimeError(message)
