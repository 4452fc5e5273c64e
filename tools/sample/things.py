"""The six kinds of thing, as Mitsuba shapes about one unit tall that stand on y = 0."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import mitsuba as mi
import numpy as np

Shapes = Iterator[Any]
Rgb = tuple[float, ...]
TURN = np.linspace(0, 2 * np.pi, 65)  # The angles of a full turn.


def rgb(value: Rgb) -> dict[str, Any]:
    return {"type": "rgb", "value": list(value)}


@cache
def glaze(colour: Rgb, roughness: float = 0.08) -> Any:
    """A shiny material. Shapes of one colour share the loaded object."""
    plastic = {"type": "roughplastic", "diffuse_reflectance": rgb(colour), "alpha": roughness}
    return mi.load_dict({"type": "twosided", "material": plastic})


def mesh(points: np.ndarray, faces: np.ndarray, material: Any, *, smooth: bool) -> Any:
    properties = mi.Properties()
    properties["bsdf"] = material
    shape = mi.Mesh("mesh", len(points), len(faces), props=properties, has_vertex_normals=smooth)
    parameters = mi.traverse(shape)
    parameters["vertex_positions"] = points.astype(np.float32).ravel()
    parameters["faces"] = faces.astype(np.uint32).ravel()
    parameters.update()
    return shape


def sheet(grid: np.ndarray, place: Any, material: Any) -> Any:
    """A smooth surface through a [rows, columns, 3] grid whose last column repeats the first."""
    grid = grid[:, :-1]
    corner = np.arange(grid.shape[0] * grid.shape[1]).reshape(grid.shape[:2])
    beside = np.roll(corner, -1, axis=1)
    # Each cell of the grid is two triangles.
    first = [corner[:-1], beside[1:], beside[:-1]]
    second = [corner[:-1], corner[1:], beside[1:]]
    faces = np.stack(first + second, axis=-1).reshape(-1, 3)
    matrix = np.array(place.matrix).reshape(4, 4)
    points = grid.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
    return mesh(points, faces, material, smooth=True)


def lathe(profile: Any, rounding: int = 3) -> np.ndarray:
    """Spin (radius, height) points round the y axis, after cutting their corners."""
    points = np.array(profile, dtype=float)
    for _ in range(rounding):
        near = points[:-1]
        far = points[1:]
        cut = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], axis=1)
        points = np.vstack([points[:1], cut.reshape(-1, 2), points[-1:]])
    radius = np.maximum(points[:, :1], 1e-3)
    height = points[:, 1:]
    return np.stack([radius * np.cos(TURN), height + 0 * TURN, radius * np.sin(TURN)], axis=-1)


def torus(major: float, minor: float) -> np.ndarray:
    return lathe(np.stack([major + minor * np.cos(TURN), minor * np.sin(TURN)], axis=1), 0)


def mug(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    place = place.rotate([0, 1, 0], rng.uniform(-35, 5)).translate([-0.1, 0, 0])
    wall = [(0, 0), (0.36, 0), (0.4, 0.1), (0.41, 0.8), (0.41, 0.88), (0.375, 0.88)]
    yield sheet(lathe(wall), place, glaze(colour))
    yield sheet(lathe([(0.376, 0.88), (0.365, 0.6)]), place, glaze((0.85, 0.82, 0.76)))
    yield sheet(lathe([(0.37, 0.72), (0, 0.72)]), place, glaze((0.07, 0.025, 0.008)))
    handle = torus(0.25, 0.05)
    handle = np.concatenate([handle[:, -17:-1], handle[:, :18]], axis=1)
    yield sheet(handle, place.translate([0.42, 0.45, 0]).rotate([1, 0, 0], 90), glaze(colour))


def bottle(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    body = [(0, 0), (0.24, 0), (0.25, 0.08), (0.25, 0.75), (0.25, 0.92), (0.085, 1.08)]
    yield sheet(lathe([*body, (0.08, 1.2), (0.08, 1.45)]), place, glaze(colour, 0.03))
    yield sheet(lathe([(0.256, 0.28), (0.256, 0.62)]), place, glaze((0.85, 0.8, 0.68), 0.4))
    cap = [(0.09, 1.36), (0.092, 1.48), (0.09, 1.5), (0, 1.5)]
    yield sheet(lathe(cap), place, glaze((0.75, 0.5, 0.12), 0.2))


def vase(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    belly = rng.uniform(0.47, 0.53)
    wall = [(0, 0), (0.25, 0), (0.2, 0.08), (belly, 0.5), (0.42, 0.8), (0.11, 0.95), (0.14, 1.15)]
    lip = [(0.28, 1.28), (0.23, 1.29), (0.09, 1.1), (0.08, 0.9)]
    yield sheet(lathe([*wall, *lip]), place, glaze(colour, 0.05))


def doughnut(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    place = place.translate([0, 0.2, 0])
    yield sheet(torus(0.37, 0.2), place, glaze((0.68, 0.36, 0.11), 0.5))
    drips = 0.25 + 0.16 * np.sin(7 * TURN + rng.uniform(0, 6)) + 0.08 * np.sin(11 * TURN)
    angle = drips + np.linspace(0, 1, 24)[:, None] * (3.1 - drips)
    radius = 0.37 + 0.215 * np.cos(angle)
    icing = np.stack([radius * np.cos(TURN), 0.215 * np.sin(angle), radius * np.sin(TURN)], -1)
    yield sheet(icing, place, glaze(colour, 0.15))
    for _ in range(55):
        spot = place.rotate([0, 1, 0], rng.uniform(0, 360)).translate([0.37, 0, 0])
        spot = spot.rotate([0, 0, 1], rng.uniform(-55, 50)).translate([0, 0.22, 0])
        yield {"type": "sphere", "to_world": spot.scale(0.017), "bsdf": glaze((0.92, 0.92, 0.9))}


PIPS = {
    1: [(0, 0)],
    2: [(-1, -1), (1, 1)],
    3: [(-1, -1), (0, 0), (1, 1)],
    4: [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    5: [(-1, -1), (-1, 1), (0, 0), (1, -1), (1, 1)],
    6: [(x, y) for x in (-1, 1) for y in (-1, 0, 1)],
}


def dice(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    place = place.translate([0, 0.37, 0]).rotate([0, 1, 0], rng.uniform(-60, -25)).scale(0.37)
    latitude = np.linspace(-np.pi / 2, np.pi / 2, 65)
    ball = lathe(np.stack([np.cos(latitude), np.sin(latitude)], axis=1), 0)
    yield sheet(ball / np.linalg.norm(ball, ord=14, axis=-1, keepdims=True), place, glaze(colour))
    # Opposite faces add up to seven, so the three in view come one from each such pair.
    shown = rng.permutation([rng.choice([n, 7 - n]) for n in (1, 2, 3)])
    faces = (place, place.rotate([0, 1, 0], 90), place.rotate([1, 0, 0], -90))
    for face, value in zip(faces, shown, strict=True):
        for x, y in PIPS[value]:
            pip = face.translate([0.47 * x, 0.47 * y, 1.004]).scale(0.17)
            yield {"type": "disk", "to_world": pip, "bsdf": glaze((0.92, 0.92, 0.9))}


def candle(colour: Rgb, place: Any, rng: np.random.Generator) -> Shapes:
    top = rng.uniform(0.8, 1.0)
    wax = [(0, 0), (0.27, 0), (0.28, 0.05), (0.28, top - 0.05), (0.28, top), (0.23, top)]
    yield sheet(lathe([*wax, (0.15, top - 0.05), (0, top - 0.05)]), place, glaze(colour, 0.3))
    yield sheet(lathe([(0.012, top - 0.05), (0.01, top + 0.08)]), place, glaze((0.02,) * 3))
    for rise in np.linspace(0, 1, 14):
        radius = 0.058 * np.sin(np.pi * (0.2 + 0.76 * rise)) ** 1.2
        glow = rgb((3.2, 0.75 + 1.3 * np.sin(np.pi * rise), 0.25))
        yield {
            "type": "sphere",
            "to_world": place.translate([0, top + 0.08 + 0.24 * rise, 0]).scale(float(radius)),
            "emitter": {"type": "area", "radiance": glow, "sampling_weight": 0.005},
        }


class Thing(NamedTuple):
    # Takes the colour, and the transform to where the thing stands.
    build: Callable[[Rgb, Any, np.random.Generator], Shapes]
    height: float  # Which the camera must fit.


THINGS = {
    "mug": Thing(mug, 0.9),
    "bottle": Thing(bottle, 1.5),
    "vase": Thing(vase, 1.3),
    "doughnut": Thing(doughnut, 0.4),
    "dice": Thing(dice, 0.75),
    "candle": Thing(candle, 1.25),
}
