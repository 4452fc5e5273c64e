"""Surfaces, lights and camera: renders a scene description as a picture."""

from functools import cache
from typing import Any

import mitsuba as mi
import numpy as np
from PIL import Image

from .scenes import SEED, Scene
from .things import THINGS, mesh, rgb

SIDE = 384
SAMPLES = 9
PAINT = {
    "red": (0.72, 0.015, 0.02),
    "blue": (0.015, 0.13, 0.75),
    "green": (0.01, 0.42, 0.1),
    "yellow": (0.92, 0.66, 0.01),
    "purple": (0.27, 0.03, 0.55),
}
# Where the things stand on the floor, for each number of them.
SPOTS: dict[int, list[tuple[float, float]]] = {
    1: [(0, 0)],
    2: [(-0.62, 0.12), (0.62, -0.15)],
    3: [(-1, 0.2), (0, -0.55), (1, 0.25)],
}
TEXELS = 1536


def _noise(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    coarse = Image.fromarray(rng.normal(size=(rows, columns)).astype(np.float32))
    return np.asarray(coarse.resize((TEXELS, TEXELS), Image.Resampling.BICUBIC))


def _blend(dark: tuple[float, ...], light: tuple[float, ...], share: np.ndarray) -> np.ndarray:
    return np.add(dark, np.clip(share, 0, 1)[..., None] * np.subtract(light, dark))


@cache
def _ground(surface: str) -> Any:
    """The floor's material, which is loaded once for all the scenes that have it."""
    rng = np.random.default_rng(SEED)
    y, x = np.mgrid[:TEXELS, :TEXELS]
    if surface == "wood":
        grain = 0.5 + 0.12 * _noise(rng, 500, 10) + 0.08 * _noise(rng, 120, 14)
        grain += rng.normal(0, 0.12, TEXELS)[y // 96]
        colour = _blend((0.17, 0.065, 0.022), (0.56, 0.3, 0.12), grain)
        colour[y % 96 < 2] *= 0.25
    elif surface == "marble":
        swirl = sum(_noise(rng, size, size) * 9 / size for size in (7, 16, 40, 100, 260))
        veins = np.abs(np.sin((x + 0.6 * y) / 75 + swirl)) ** 0.4
        colour = _blend((0.2, 0.21, 0.24), (0.78, 0.77, 0.76), veins + 0.03 * _noise(rng, 60, 60))
    else:
        colour = _blend((0.04, 0.1, 0.012), (0.12, 0.24, 0.03), 0.5 + 0.3 * _noise(rng, 200, 200))
    texture = {"type": "bitmap", "bitmap": mi.Bitmap(colour.astype(np.float32)), "raw": True}
    return mi.load_dict({"type": "diffuse", "reflectance": texture})


def _grass(rng: np.random.Generator) -> list[Any]:
    shades = [(0.16, 0.36, 0.04), (0.27, 0.46, 0.07), (0.36, 0.48, 0.12)]
    blades = 9000  # Of each shade.
    tufts = []
    for shade in shades:
        root = rng.uniform([-3.6, 0, -6.5], [3.6, 0, 2.6], (blades, 3))
        across = rng.normal(0, 1, (blades, 3)) * [0.02, 0, 0.008]
        tip = root + rng.normal([0, 0.13, 0], [0.05, 0.03, 0.05], (blades, 3))
        points = np.stack([root - across, root + across, tip], axis=1).reshape(-1, 3)
        leaf = {"type": "twosided", "leaf": {"type": "diffuse", "reflectance": rgb(shade)}}
        faces = np.arange(3 * blades).reshape(-1, 3)
        tufts.append(mesh(points, faces, mi.load_dict(leaf), smooth=False))
    return tufts


def _lights(light: str, side: float) -> list[dict[str, Any]]:
    transform = mi.ScalarTransform4f
    if light == "day":
        window = transform().look_at([5 * side, 7, 4], [0, 0, 0], [0, 1, 0]).scale(1.3)
        sun = {"type": "area", "radiance": rgb((36, 34, 30))}
        return [
            {"type": "constant", "radiance": rgb((0.5, 0.54, 0.6))},
            {"type": "rectangle", "to_world": window, "emitter": sun},
        ]
    lamp = transform().look_at([2.6 * side, 3.6, 3.4], [0, 0.4, 0], [0, 1, 0])
    beam = {"intensity": rgb((72, 55, 36)), "cutoff_angle": 24, "beam_width": 4}
    return [
        {"type": "constant", "radiance": rgb((0.008, 0.014, 0.045))},
        {"type": "spot", "to_world": lamp, **beam},
    ]


def _parts(scene: Scene, rng: np.random.Generator) -> list[Any]:
    """The floor, the lights and the things."""
    transform = mi.ScalarTransform4f
    floor = transform().rotate([0, 1, 0], rng.uniform(-25, 25))
    floor = floor.translate([rng.uniform(-1, 1), 0, -2]).rotate([1, 0, 0], -90).scale(8)
    parts: list[Any] = [{"type": "rectangle", "to_world": floor, "bsdf": _ground(scene.surface)}]
    parts += _lights(scene.light, side=rng.choice([-1, 1]))
    if scene.surface == "grass":
        parts += _grass(rng)
    lift = 0.05 if scene.surface == "grass" else 0
    for x, z in SPOTS[scene.number]:
        place = transform().translate([x + rng.normal(0, 0.02), lift, z + rng.normal(0, 0.05)])
        parts += THINGS[scene.thing].build(PAINT[scene.colour], place, rng)
    return parts


def _camera(scene: Scene, rng: np.random.Generator) -> dict[str, Any]:
    height = THINGS[scene.thing].height
    distance_to_fit_width = {1: 3.7, 2: 5.5, 3: 6.9}[scene.number]
    distance = max(distance_to_fit_width, 3.1 * height)
    tilt = np.radians(rng.uniform(38, 44) if scene.thing == "doughnut" else rng.uniform(26, 31))
    aim = np.array([0, 0.46 * height, 0])
    eye = aim + distance * np.array([rng.uniform(-0.1, 0.1), np.sin(tilt), np.cos(tilt)])
    return {
        "type": "thinlens",
        "fov": 29,
        "aperture_radius": 0.085,
        "focus_distance": distance - 0.2,
        "to_world": mi.ScalarTransform4f().look_at(eye.tolist(), aim.tolist(), [0, 1, 0]),
        "film": {"type": "hdrfilm", "width": SIDE, "height": SIDE},
        "sampler": {"type": "multijitter", "sample_count": SAMPLES},
    }


def render(scene: Scene, seed: int) -> Image.Image:
    rng = np.random.default_rng([SEED, seed])
    parts = _parts(scene, rng)
    camera = _camera(scene, rng)
    world = {"type": "scene", "camera": camera, "integrator": {"type": "path", "max_depth": 3}}
    for number, part in enumerate(parts):
        world[f"part{number}"] = part
    loaded = mi.load_dict(world)

    # A stray bright path rarely hits one pixel in two renderings, so the darker one caps it.
    first = np.array(mi.render(loaded, seed=2 * seed))
    second = np.array(mi.render(loaded, seed=2 * seed + 1))
    radiance = np.minimum((first + second) / 2, 1.3 * np.minimum(first, second) + 0.004)
    exposed = np.tanh(1.1 * np.maximum(radiance, 0)) ** (1 / 2.2)
    return Image.fromarray((255 * exposed).round().astype(np.uint8))
