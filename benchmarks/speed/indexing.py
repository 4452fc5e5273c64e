"""How many photos are indexed in a second, beside two other ways to index them."""

import shutil
from functools import partial
from pathlib import Path

from cirplant_core import Collection, images
from cirplant_core.encoders import open_text_image_encoder

from ..common import scratch_home, wall_seconds
from . import synthetic
from .figures import Figures, in_new_process
from .workspace import Workspace

_WARM_UP_PHOTOS = 8
_BASELINE_PHOTOS = 32  # The baselines' pace is steady from their first batch.


def small_photos(workspace: Workspace, runs: int) -> list[Figures]:
    """On 240 of the Flickr photos, as they are."""
    folder = workspace.folder / "small"
    folder.mkdir(exist_ok=True)
    for path in workspace.paths[::17]:
        shutil.copy(path, folder)
    return in_new_process(_rates, folder, runs, workspace.rclip_models())


def large_photos(workspace: Workspace, runs: int) -> list[Figures]:
    """On 64 of them, enlarged to 12 megapixels."""
    folder = workspace.folder / "large"
    synthetic.write_large_photos(workspace.paths[::64], folder)
    return in_new_process(_rates, folder, runs, workspace.rclip_models())


def _rates(folder: Path, runs: int, rclip_models: Path) -> list[Figures]:
    """Every model is loaded, and has run once, before the clock starts."""
    from .rclip_way import RclipWay
    from .transformers_way import TransformersWay

    paths = sorted(folder.iterdir())
    encoder = open_text_image_encoder(None)
    baselines: dict[str, TransformersWay | RclipWay] = {
        "transformers": TransformersWay(),
        "rclip's way": RclipWay(rclip_models),
    }
    encoder.encode_images([images.load(path, 224) for path in paths[:_WARM_UP_PHOTOS]])
    for baseline in baselines.values():
        baseline.index(paths[:_WARM_UP_PHOTOS])

    results = []
    for _ in range(runs):
        with scratch_home():
            ours = len(paths) / wall_seconds(partial(Collection.open, folder, model=encoder))
        figures = {"ours, a second": ours}
        for name, baseline in baselines.items():
            theirs = _BASELINE_PHOTOS / wall_seconds(baseline.index, paths[:_BASELINE_PHOTOS])
            figures[f"{name}, a second"] = theirs
            figures[f"ours / {name}, ×"] = ours / theirs
        results.append(figures)
    return results
