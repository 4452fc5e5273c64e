"""Rebuild assets/sample: `python -m tools.sample [pictures|annotations|vectors|parts]`.

Pictures that exist are kept, so an interrupted run carries on. Delete them to render afresh.
"""

import sys
from pathlib import Path

from .scenes import all_scenes, split_of

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


def pictures() -> None:
    import mitsuba

    mitsuba.set_variant("llvm_ad_rgb", "scalar_rgb")
    from .stage import render  # It can be imported only once a variant is set.

    for seed, (name, scene) in enumerate(all_scenes().items()):
        path = SAMPLE / "img_raw" / split_of(name) / f"{name}.webp"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            render(scene, seed).save(path, quality=80, method=6)
            print(name, *scene, flush=True)


def annotations() -> None:
    from .annotations import write_annotations

    write_annotations(SAMPLE)


def vectors() -> None:
    from cirplant_core import Collection
    from cirplant_core.collection import PACK_NAME, Packed, write_pack

    (SAMPLE / PACK_NAME).unlink(missing_ok=True)
    sample = Collection.open("sample")
    hashes = [sample.hash_of(name) for name in sample.ids]
    packed = Packed(hashes, sample.index.vectors(sample.ids))
    write_pack(SAMPLE, {sample.encoder.space: packed})


def parts() -> None:
    from cirplant_core import Collection
    from cirplant_core.collection import PARTS_PACK_NAMES, pack_parts

    for path in SAMPLE.glob(PARTS_PACK_NAMES):
        path.unlink()
    sample = Collection.open("sample")
    pack_parts(sample, {sample.hash_of(name): name for name in sample.ids}, SAMPLE)


if __name__ == "__main__":
    steps = {"pictures": pictures, "annotations": annotations, "vectors": vectors, "parts": parts}
    for step in sys.argv[1:] or steps:
        steps[step]()
