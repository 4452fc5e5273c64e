"""Whether two pictures show the same thing in every spot.

A copy may be resized, compressed, brightened or lightly cropped. Those changes are fitted and taken
away. What compression leaves is spread over all the edges, whereas another digit or a moved hand
stands out in one spot.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

Box = tuple[float, float, float, float]  # Left, top, right and bottom, as shares of the sides.

_CENTRES = (1, 0.95, 0.9, 0.85)  # The shares of each side at which a crop is looked for.
_OUTLINE_SIDE = 16
_LEAST_CORRELATION = 0.75
_MOST_PIXELS = 4_000_000
_FITTED_PIXELS = 10_000
_TILE = 8
_NOISE_RATIO = 3.3  # A spot stands out if it differs this many times as much as a typical edge.
# The rest are in levels of 255, after a blur of about one pixel.
_ALWAYS_NOISE, _NEVER_NOISE = 12, 40
_COLOUR_NOISE = 24
_EDGE = 6
_EVEN_NOISE = 30  # Even a blank tile is expected to be as noisy as this much contrast makes it.


class Framing(NamedTuple):
    """Where one picture lies within the other."""

    first_is_outer: bool
    box: Box


class PixelDifference(NamedTuple):
    overall: float  # The mean squared difference, which tells the closer of two candidates.
    worst: float  # Of the spot that differs most. Up to 1, it is what copying leaves.
    framing: Framing


WHOLE = Framing(True, (0, 0, 1, 1))


def outline(picture: Image.Image) -> np.ndarray:
    """The coarse edges of the whole picture and of its centre, as unit vectors.

    Light and dark alone would match any two skies over snow.
    """
    grey, views = picture.convert("L"), []
    for share in _CENTRES:
        small = np.asarray(_part(grey, _centre(share), (_OUTLINE_SIDE,) * 2), np.float32)
        edges = np.concatenate([np.diff(small, axis=axis).ravel() for axis in (0, 1)])
        edges -= edges.mean()
        views.append(edges / max(float(np.linalg.norm(edges)), 1e-6))
    return np.array(views)


def rough_framing(first: np.ndarray, second: np.ndarray) -> Framing | None:
    """From two outlines. None if the pictures are not even laid out alike."""
    correlations = np.stack([first @ second[0], second @ first[0]])
    correlations[1, 0] = correlations[0, 0]
    outer, crop = np.unravel_index(correlations.argmax(), correlations.shape)
    if correlations.max() < _LEAST_CORRELATION:
        return None
    return Framing(bool(outer == 0), _centre(_CENTRES[crop]))


def is_mostly_blank(picture: Image.Image) -> bool:
    """True of screenshots and documents, which differ in details that a thumbnail loses."""
    return bool((_slopes(np.asarray(picture.convert("L"), np.float32)) < 1).mean() > 0.4)


def is_unaltered(first: Image.Image, second: Image.Image) -> bool:
    """Whether they agree as they are, with nothing fitted but the size."""
    one, other = (_blurred(each.resize(second.size), 1.5) for each in (first, second))
    return bool(np.abs(one - other).max() <= _ALWAYS_NOISE)


def difference(first: Image.Image, second: Image.Image, framing: Framing) -> PixelDifference:
    """`framing` may be rough. The result has a closer one."""
    outer, inner = (first, second) if framing.first_is_outer else (second, first)
    box, size = framing.box, _common_size(outer, framing.box, inner)
    if min(size) < 2 * _TILE:
        return PixelDifference(np.inf, np.inf, framing)
    if box != _centre(1):
        box = _aligned(outer.convert("L"), box, inner.convert("L"), size)
    one, other = _in_the_same_light(_part(outer, box, size), _part(inner, _centre(1), size))
    greys = _blurred(one), _blurred(other)
    rest = np.abs(_fit(*greys)[1])
    worst = max(_worst_detail(rest, *greys), _worst_colour(one, other))
    return PixelDifference(float(np.mean(rest**2)), worst, framing._replace(box=box))


def _centre(share: float) -> Box:
    return (1 - share) / 2, (1 - share) / 2, (1 + share) / 2, (1 + share) / 2


def _part(picture: Image.Image, box: Box, size: tuple[int, int]) -> Image.Image:
    width, height = picture.size
    return picture.resize(
        size, box=(box[0] * width, box[1] * height, box[2] * width, box[3] * height)
    )


def _common_size(outer: Image.Image, box: Box, inner: Image.Image) -> tuple[int, int]:
    width = min(inner.width, outer.width * (box[2] - box[0]))
    height = min(inner.height, outer.height * (box[3] - box[1]))
    scale = min(1, (_MOST_PIXELS / (width * height)) ** 0.5)
    return round(width * scale), round(height * scale)


def _blurred(picture: Image.Image, radius: float = 1.0) -> np.ndarray:
    return np.asarray(picture.convert("L").filter(ImageFilter.GaussianBlur(radius)), np.float32)


def _slopes(grey: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(np.diff(grey, axis=0))[:, 1:] + np.abs(np.diff(grey, axis=1))[1:])


def _fit(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Explains the difference by a slight shift, stretch, and change of contrast and sharpness.

    Returns how far each side of the frame should move, in pixels, and what is left unexplained.
    This is one step of Lucas and Kanade's alignment.
    """
    mean = (one + other) / 2
    middle = mean[1:-1, 1:-1]
    left, up, right, down = mean[1:-1, :-2], mean[:-2, 1:-1], mean[1:-1, 2:], mean[2:, 1:-1]
    y, x = (np.linspace(0, 1, side, dtype=np.float32) for side in middle.shape)
    across, along, y = (right - left) / 2, (down - up) / 2, y[:, None]
    terms = [across * (1 - x), along * (1 - y), across * x, along * y]
    terms += [left + up + right + down - 4 * middle, middle - 128, np.ones_like(middle)]
    rest = (other - one)[1:-1, 1:-1]
    step = (
        int((rest.size / _FITTED_PIXELS) ** 0.5) | 1
    )  # Odd, to be out of step with JPEG's blocks.
    sample = np.stack([term[::step, ::step].ravel() for term in terms]).astype(float)
    weights = np.linalg.lstsq(sample @ sample.T, sample @ rest[::step, ::step].ravel())[0]
    for weight, term in zip(weights.tolist(), terms, strict=True):
        rest -= weight * term
    return weights[:4], rest


def _aligned(outer: Image.Image, box: Box, inner: Image.Image, size: tuple[int, int]) -> Box:
    """From coarse to fine, since each step can only follow a shift of about a pixel."""
    for longest in (32, 32, 64, 128, 400, 1000):
        width, height = (min(side, longest) for side in size)
        parts = (_part(*each, (width, height)) for each in ((outer, box), (inner, _centre(1))))
        moves = _fit(*map(_blurred, parts))[0].clip(-2, 2) / (width, height, width, height)
        left, top, right, bottom = (box + moves).clip((0, 0, 0.75, 0.75), (0.25, 0.25, 1, 1))
        box = left, top, right, bottom
    return box


def _in_the_same_light(one: Image.Image, other: Image.Image) -> tuple[Image.Image, Image.Image]:
    """The darker is brightened, since the brighter may have lost its highlights.

    One smooth curve serves all channels, so that it cannot turn one colour into another.
    """
    dark, bright = (
        np.asarray(each.resize((64, 64), Image.Resampling.NEAREST), float).ravel()
        for each in (one, other)
    )
    if dark.mean() > bright.mean():
        one, other, dark, bright = other, one, bright, dark
    usable = bright < 245
    if bright.mean() - dark.mean() < 2 or len(np.unique(dark[usable])) < 16:
        return one, other
    curve = np.polynomial.Polynomial.fit(dark[usable], bright[usable], 2)(np.arange(256))
    return one.point(np.maximum.accumulate(curve).clip(0, 255).round().tolist() * 3), other


def _peaks(values: np.ndarray) -> np.ndarray:
    """The largest value in each tile."""
    for axis in (1, 0):
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], _TILE), axis)
    return values


def _worst_detail(rest: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    # Resizing and compression err most where the contrast is highest.
    contrast = _peaks(np.minimum(_slopes(first), _slopes(second))[:-1, :-1])
    nearby = np.asarray(Image.fromarray(contrast).filter(ImageFilter.MaxFilter(3)))
    peaks, scale = _peaks(rest), nearby + _EVEN_NOISE
    at_edges = (peaks / scale)[contrast >= _EDGE]
    noise = float(np.quantile(at_edges, 0.75)) if at_edges.size else 0
    return float((peaks / np.clip(_NOISE_RATIO * noise * scale, _ALWAYS_NOISE, _NEVER_NOISE)).max())


def _worst_colour(one: Image.Image, other: Image.Image) -> float:
    """In larger patches, since JPEG keeps colour more coarsely than brightness."""
    first, second = (
        np.asarray(each.reduce(_TILE).convert("YCbCr"), np.float32)[..., 1:]
        for each in (one, other)
    )
    return float(np.abs(first - second).max() / _COLOUR_NOISE)
