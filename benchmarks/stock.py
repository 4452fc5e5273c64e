"""Our OpenVINO graphs beside stock int8 exports: `python -m benchmarks.stock FLICKR_FOLDER`.

It needs `pip install nncf`, the library by which optimum-intel quantises.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cirplant_core import images
from cirplant_core.encoders import unit
from cirplant_core.encoders.clip import DEFAULT_MODEL, DEFAULT_SPACE, ClipEncoder
from cirplant_core.encoders.libraries import quiet_transformers
from cirplant_core.encoders.openvino_base import ov
from cirplant_core.encoders.openvino_runtime import OpenVinoRuntime
from cirplant_core.encoders.tokenizers import Siglip2Tokenizer
from cirplant_core.storage.downloads import model_folder

from .common import table
from .figures import processor, timed
from .flickr import Flickr

_CALIBRATED_ON, _MEASURED_ON = 64, 48
Run = Callable[[np.ndarray], np.ndarray]


class _Pooled(torch.nn.Module):
    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return self.tower(values).pooler_output


def _runner(graph: Any, hint: str) -> Run:
    queue = ov.AsyncInferQueue(ov.compile_model(graph, "CPU", {"PERFORMANCE_HINT": hint}))

    def run(values: np.ndarray) -> np.ndarray:
        outputs = {}
        queue.set_callback(lambda done, n: outputs.update({n: done.output_tensors[0].data.copy()}))
        for number, row in enumerate(values):
            queue.start_async(row[None], number)
        queue.wait_all()
        return np.concatenate([outputs[number] for number in range(len(values))])

    return run


def _compare(tower: Any, ours: Run, inputs: np.ndarray, hint: str) -> dict[str, list[str]]:
    os.environ["NNCF_CI"] = "1"  # Turns off its usage reports.
    import nncf

    calibration, measured = inputs[:_CALIBRATED_ON, None], inputs[_CALIBRATED_ON:]
    example = torch.from_numpy(calibration[0])
    graph = ov.convert_model(_Pooled(tower).eval(), example_input=example, input=[example.shape])
    data, kind = nncf.Dataset(list(calibration)), nncf.ModelType.TRANSFORMER
    ways = {
        "fp32": _runner(graph, hint),
        "int8 weights": _runner(nncf.compress_weights(graph.clone()), hint),
        "int8 throughout": _runner(nncf.quantize(graph.clone(), data, model_type=kind), hint),
        "ours": ours,
    }
    rows, exact = {}, unit(ways["fp32"](measured))
    for name, run in ways.items():
        run(measured[:4])
        seconds, vectors = timed(run, measured)
        cosines = (unit(vectors) * exact).sum(axis=1)
        each = 1000 * seconds / len(measured)
        rows[name] = [f"{each:.0f}", f"{cosines.mean():.4f}", f"{cosines.min():.4f}"]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flickr", type=Path, help="holds images/ and captions.json")
    flickr, folder = Flickr(parser.parse_args().flickr), model_folder(DEFAULT_MODEL)
    names = sorted(flickr.captions)[::30][: _CALIBRATED_ON + _MEASURED_ON]
    prepared = ClipEncoder(DEFAULT_MODEL).preprocessing
    pixels = np.stack([prepared(images.load(flickr.folder / "images" / n, 224)) for n in names])
    tokens = Siglip2Tokenizer(folder).padded([flickr.captions[n][0].lower() for n in names], 64)
    with quiet_transformers() as transformers:
        model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=False)
    ours = OpenVinoRuntime(folder, DEFAULT_SPACE, merges_tokens=True)
    print(processor())
    for what, *parts in (
        ("A picture", model.vision_model, ours.images, pixels, "THROUGHPUT"),
        ("A sentence", model.text_model, ours.texts, tokens, "LATENCY"),
    ):
        print(table([what, "ms", "mean cosine to fp32", "least"], _compare(*parts)), flush=True)


if __name__ == "__main__":
    main()
