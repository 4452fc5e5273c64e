"""Whether two pictures show the same thing in every spot.

A copy may be resized, compressed, brightened or lightly cropped. Those changes are fitted and taken
away. What compression leaves is spread over all the edges, whereas another digit or a moved hand
stands out in one spot.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from .containers import Size

_CROP_SHARES = (1, 0.95, 0.9, 0.85)  # The shares of each side at which a crop is looked for.
_OUTLINE_SIZE = Size(16, 16)
_LEAST_CORRELATION = 0.75
_BLANK_SHARE = 0.4  # A picture is mostly blank if more than this share of it is flat.
_MOST_PIXELS = 4_000_000
_FITTED_PIXELS = 10_000
_TILE = 8  # Pixels a side.

_ALIGNMENT_SIDES = (32, 32, 64, 128, 400, 1000)  # The longest side at each step.
_LONGEST_MOVE = 2  # Pixels in one step.
_MOST_CROPPED = 0.25  # Of the picture, from each side.

_LIGHT_SAMPLE_SIZE = Size(64, 64)
_BLOWN_LEVEL = 245  # From here on, a highlight may have been clipped.
_LEAST_BRIGHTENING = 2  # Levels, on average.
_FEWEST_LEVELS = 16  # A curve is not fitted to fewer distinct ones.

_NOISE_RATIO = 3.3  # A spot stands out if it differs this many times as much as a typical edge.
# The rest are in levels of 255, after a blur of about one pixel.
_ALWAYS_NOISE = 12
_NEVER_NOISE = 40
_COLOUR_NOISE = 24
_EDGE_CONTRAST = 6
_BASE_CONTRAST = 30  # Even a blank tile is expected to be as noisy as this much contrast makes it.


class Box(NamedTuple):
    """A part of a picture, as shares of its sides."""

    left: float
    top: float
    right: float
    bottom: float


class Framing(NamedTuple):
    """Where one picture lies within the other."""

    first_is_outer: bool
    box: Box


class PixelDifference(NamedTuple):
    """What is left between two pictures once the changes that copying makes are taken away."""

    overall: float  # The mean squared difference, which tells the closer of two candidates.
    worst: float  # Of the spot that differs most. Up to 1, it is what copying leaves.
    framing: Framing


class _Fit(NamedTuple):
    moves: np.ndarray  # How far each side of the frame should move, in pixels, ordered as in Box.
    residual: np.ndarray  # The difference that is left unexplained, without its border.


_UNCROPPED = Box(0, 0, 1, 1)
WHOLE = Framing(first_is_outer=True, box=_UNCROPPED)


def outline(picture: Image.Image) -> np.ndarray:
    """Return the coarse edges of the whole picture, then of each centre crop, as unit vectors.

    Light and dark alone would match any two skies over snow.
    """
    grey = picture.convert("L")
    views = []
    for share in _CROP_SHARES:
        small = np.asarray(_crop(grey, _centre(share), _OUTLINE_SIZE), np.float32)
        edges = np.concatenate([np.diff(small, axis=0).ravel(), np.diff(small, axis=1).ravel()])
        edges -= edges.mean()
        length = max(float(np.linalg.norm(edges)), 1e-6)
        views.append(edges / length)
    return np.array(views)


def rough_framing(first: np.ndarray, second: np.ndarray) -> Framing | None:
    """Return the likeliest framing of two outlines, or None if they are not even laid out alike."""
    if_first_is_outer = first @ second[0]
    if_second_is_outer = second @ first[0]
    # With no crop the two are the same comparison, so rounding must not choose between them.
    if_second_is_outer[0] = if_first_is_outer[0]
    first_is_outer = bool(if_first_is_outer.max() >= if_second_is_outer.max())
    correlations = if_first_is_outer if first_is_outer else if_second_is_outer
    if correlations.max() < _LEAST_CORRELATION:
        return None
    return Framing(first_is_outer, _centre(_CROP_SHARES[correlations.argmax()]))


def is_mostly_blank(picture: Image.Image) -> bool:
    """True of screenshots and documents, which differ in details that a thumbnail loses."""
    grey = np.asarray(picture.convert("L"), np.float32)
    is_flat = _slopes(grey) < 1
    return bool(is_flat.mean() > _BLANK_SHARE)


def is_unaltered(first: Image.Image, second: Image.Image) -> bool:
    """Whether two pictures agree as they are, with nothing fitted but the size."""
    first_grey = _blurred_grey(first.resize(second.size), radius=1.5)
    second_grey = _blurred_grey(second, radius=1.5)
    return bool(np.abs(first_grey - second_grey).max() <= _ALWAYS_NOISE)


def difference(first: Image.Image, second: Image.Image, framing: Framing) -> PixelDifference:
    """Compare two pictures. `framing` may be rough, and the result has a closer one."""
    outer = first if framing.first_is_outer else second
    inner = second if framing.first_is_outer else first
    box = framing.box
    size = _common_size(outer, box, inner)
    if min(size) < 2 * _TILE:
        return PixelDifference(overall=np.inf, worst=np.inf, framing=framing)
    if box != _UNCROPPED:
        box = _align(outer.convert("L"), box, inner.convert("L"), size)
    one, other = _match_brightness(_crop(outer, box, size), _crop(inner, _UNCROPPED, size))
    one_grey = _blurred_grey(one)
    other_grey = _blurred_grey(other)
    residual = np.abs(_fit(one_grey, other_grey).residual)
    return PixelDifference(
        overall=float(np.mean(residual**2)),
        worst=max(_worst_detail(residual, one_grey, other_grey), _worst_colour(one, other)),
        framing=framing._replace(box=box),
    )


def _centre(share: float) -> Box:
    near = (1 - share) / 2
    far = (1 + share) / 2
    return Box(left=near, top=near, right=far, bottom=far)


def _crop(picture: Image.Image, box: Box, size: Size) -> Image.Image:
    """Return a part of a picture, resized."""
    width, height = picture.size
    in_pixels = (box.left * width, box.top * height, box.right * width, box.bottom * height)
    return picture.resize(size, box=in_pixels)


def _common_size(outer: Image.Image, box: Box, inner: Image.Image) -> Size:
    """Return the largest size that enlarges neither picture, up to _MOST_PIXELS."""
    width = min(inner.width, outer.width * (box.right - box.left))
    height = min(inner.height, outer.height * (box.bottom - box.top))
    scale = min(1, (_MOST_PIXELS / (width * height)) ** 0.5)
    return Size(round(width * scale), round(height * scale))


def _blurred_grey(picture: Image.Image, radius: float = 1.0) -> np.ndarray:
    blurred = picture.convert("L").filter(ImageFilter.GaussianBlur(radius))
    return np.asarray(blurred, np.float32)


def _slopes(grey: np.ndarray) -> np.ndarray:
    """Return how much each pixel differs from the one above it and the one to its left."""
    vertical = np.abs(np.diff(grey, axis=0))[:, 1:]
    horizontal = np.abs(np.diff(grey, axis=1))[1:]
    return np.asarray(vertical + horizontal)


def _fit(one: np.ndarray, other: np.ndarray) -> _Fit:
    """Explain the difference by a slight shift, stretch, and change of contrast and sharpness.

    This is one step of Lucas and Kanade's alignment.
    """
    effects = _effects_of_changes((one + other) / 2)
    residual = (other - one)[1:-1, 1:-1]
    # Only a grid of pixels is fitted. Its step is odd, to be out of step with JPEG's blocks.
    step = int((residual.size / _FITTED_PIXELS) ** 0.5) | 1
    sampled_effects = np.stack([effect[::step, ::step].ravel() for effect in effects]).astype(float)
    sampled_residual = residual[::step, ::step].ravel()
    solution = np.linalg.lstsq(
        sampled_effects @ sampled_effects.T, sampled_effects @ sampled_residual
    )
    weights = solution[0]
    for weight, effect in zip(weights.tolist(), effects, strict=True):
        residual -= weight * effect
    return _Fit(moves=weights[:4], residual=residual)


def _effects_of_changes(grey: np.ndarray) -> list[np.ndarray]:
    """Return what a small amount of each fitted change does to every pixel but the border's."""
    middle = grey[1:-1, 1:-1]
    left = grey[1:-1, :-2]
    right = grey[1:-1, 2:]
    above = grey[:-2, 1:-1]
    below = grey[2:, 1:-1]
    height, width = middle.shape
    x = np.linspace(0, 1, width, dtype=np.float32)
    y = np.linspace(0, 1, height, dtype=np.float32)[:, None]
    slope_x = (right - left) / 2
    slope_y = (below - above) / 2
    return [
        slope_x * (1 - x),  # A move of the frame's left side,
        slope_y * (1 - y),  # its top,
        slope_x * x,  # its right side,
        slope_y * y,  # and its bottom.
        left + above + right + below - 4 * middle,  # Sharpness.
        middle - 128,  # Contrast.
        np.ones_like(middle),  # Brightness.
    ]


def _align(outer: Image.Image, box: Box, inner: Image.Image, size: Size) -> Box:
    """Return a closer box. It goes from coarse to fine, as a step follows only about a pixel."""
    lowest = Box(0, 0, 1 - _MOST_CROPPED, 1 - _MOST_CROPPED)
    highest = Box(_MOST_CROPPED, _MOST_CROPPED, 1, 1)
    for longest in _ALIGNMENT_SIDES:
        small = Size(min(size.width, longest), min(size.height, longest))
        outer_grey = _blurred_grey(_crop(outer, box, small))
        inner_grey = _blurred_grey(_crop(inner, _UNCROPPED, small))
        moves = _fit(outer_grey, inner_grey).moves.clip(-_LONGEST_MOVE, _LONGEST_MOVE)
        shares = moves / (small.width, small.height, small.width, small.height)
        box = Box(*(box + shares).clip(lowest, highest))
    return box


def _match_brightness(one: Image.Image, other: Image.Image) -> tuple[Image.Image, Image.Image]:
    """Return both pictures, the darker one first and brightened to match.

    The brighter is not darkened, since it may have lost its highlights. One smooth curve serves
    all channels, so that it cannot turn one colour into another.
    """
    dark = _sampled_levels(one)
    bright = _sampled_levels(other)
    if dark.mean() > bright.mean():
        return _match_brightness(other, one)
    usable = bright < _BLOWN_LEVEL
    brightening = bright.mean() - dark.mean()
    if brightening < _LEAST_BRIGHTENING or len(np.unique(dark[usable])) < _FEWEST_LEVELS:
        return one, other
    parabola = np.polynomial.Polynomial.fit(dark[usable], bright[usable], 2)
    rising_curve = np.maximum.accumulate(parabola(np.arange(256)))
    levels = rising_curve.clip(0, 255).round().tolist()
    return one.point(levels * 3), other


def _sampled_levels(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.resize(_LIGHT_SAMPLE_SIZE, Image.Resampling.NEAREST), float).ravel()


def _tile_peaks(values: np.ndarray) -> np.ndarray:
    """Return the largest value in each tile."""
    for axis in (1, 0):
        tile_starts = np.arange(0, values.shape[axis], _TILE)
        values = np.maximum.reduceat(values, tile_starts, axis)
    return values


def _worst_detail(residual: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """Return the largest ratio of a tile's difference to what noise would explain there."""
    # Resizing and compression err most where the contrast is highest.
    shared_slopes = np.minimum(_slopes(one), _slopes(other))
    contrast = _tile_peaks(shared_slopes[:-1, :-1])
    contrast_nearby = np.asarray(Image.fromarray(contrast).filter(ImageFilter.MaxFilter(3)))
    noise_scale = contrast_nearby + _BASE_CONTRAST
    differences = _tile_peaks(residual)
    noise_at_edges = (differences / noise_scale)[contrast >= _EDGE_CONTRAST]
    typical_noise = float(np.quantile(noise_at_edges, 0.75)) if noise_at_edges.size else 0
    allowed = np.clip(_NOISE_RATIO * typical_noise * noise_scale, _ALWAYS_NOISE, _NEVER_NOISE)
    return float((differences / allowed).max())


def _worst_colour(one: Image.Image, other: Image.Image) -> float:
    """Return the largest ratio of a tile's difference in colour to what noise would explain."""
    return float(np.abs(_tile_colours(one) - _tile_colours(other)).max() / _COLOUR_NOISE)


def _tile_colours(picture: Image.Image) -> np.ndarray:
    """Colour is averaged over whole tiles, since JPEG keeps it more coarsely than brightness."""
    tiles = picture.reduce(_TILE).convert("YCbCr")
    return np.asarray(tiles, np.float32)[..., 1:]
