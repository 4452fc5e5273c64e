"""The part of the speed benchmark that indexes a folder, beside two other ways to do that."""

from pathlib import Path

from cirplant_core import Collection, images
from cirplant_core.encoders import open_text_image_encoder

from .common import scratch_home
from .figures import Figures, timed

# oneDNN's setting holds OpenVINO, and the other two hold the rest of torch.
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
_FOR_BASELINES = 32  # Photos. Their pace is steady from the first batch.


def rates(folder: Path, runs: int, rclip: Path | None) -> list[Figures]:
    """Photos a second. Every model is loaded and has run once before the clock starts."""
    from .baseline import Baseline
    from .rclip_way import RclipWay

    paths, encoder = sorted(folder.iterdir()), open_text_image_encoder(None)
    others: dict[str, Baseline | RclipWay] = {"transformers": Baseline()}
    others |= {"rclip's way": RclipWay(rclip)} if rclip else {}
    encoder.encode_images([images.load(path, 224) for path in paths[:8]])
    for other in others.values():
        other.index(paths[:8])

    def run() -> Figures:
        with scratch_home():
            ours = len(paths) / timed(lambda: Collection.open(folder, model=encoder))[0]
        figures = {"ours, a second": ours}
        for name, other in others.items():
            theirs = _FOR_BASELINES / timed(other.index, paths[:_FOR_BASELINES])[0]
            figures |= {f"{name}, a second": theirs, f"ours / {name}, ×": ours / theirs}
        return figures

    return [run() for _ in range(runs)]
