"""Colour spaces given by their primaries and their curve, HDR among them, turned into sRGB.

HEIF, AVIF, PNG and JPEG XL all name these by the numbers of ITU-T H.273.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.floating[Any]]
Point = tuple[float, float]

LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18
D65, DCI_WHITE = (0.3127, 0.3290), (0.314, 0.351)
_REC_709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_PRIMARIES = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_DCI_P3 = 11
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0, 17: 2.6}
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_WHITE_NITS = 203  # Of a sheet of paper in an HDR picture, by ITU-R BT.2408.
_HLG_PEAK_NITS = 1000
_REC_2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_KNEE = 0.85  # Brighter light is squeezed into the rest of the range, which keeps the highlights.
_STEPS = 2**14 - 1


class ColourSpace(NamedTuple):
    primaries: tuple[Point, ...] = _REC_709
    white: Point = D65
    curve: int = SRGB
    gamma: float | None = None  # In place of the curve.

    @classmethod
    def numbered(cls, primaries: int, curve: int) -> "ColourSpace":
        """Video's other numbers are near to sRGB, and encoders write them for sRGB pictures."""
        return cls(
            _PRIMARIES.get(primaries, _REC_709),
            DCI_WHITE if primaries == _DCI_P3 else D65,
            curve if curve in (PQ, HLG) else SRGB,
            _GAMMAS.get(curve),
        )

    @property
    def is_hdr(self) -> bool:
        return self.curve in (PQ, HLG)


def _linear(signal: Floats, space: ColourSpace) -> Floats:
    signal = signal.clip(0, 1)
    if space.gamma:
        return signal**space.gamma
    if space.curve == PQ:  # The constants of this and of HLG are ITU-R BT.2100's.
        root = signal ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return ratio ** (1 / 0.1593017578125) * (10000 / _WHITE_NITS)
    if space.curve == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(space: ColourSpace) -> NDArray[np.float64]:
    """With the space's white moved to sRGB's."""
    *primaries, white, d65 = (
        np.array([x, y, 1 - x - y]) for x, y in (*space.primaries, space.white, D65)
    )
    white, d65, columns = white / white[1], d65 / d65[1], np.transpose(primaries)
    gains = np.diag((_BRADFORD @ d65) / (_BRADFORD @ white))
    adaptation = np.linalg.inv(_BRADFORD) @ gains @ _BRADFORD
    return adaptation @ (columns * np.linalg.solve(columns, white))


@cache
def _srgb_levels() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, _STEPS + 1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * signal).round().astype(np.uint8)


def _shown(light: Floats, space: ColourSpace) -> Image.Image:
    if space.curve == HLG:  # It records the scene's light, to which a display adds contrast.
        luminance = np.einsum("yxc,c->yx", light, _REC_2020_LUMINANCE)[..., None]
        light = light * luminance**0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)
    matrix = np.linalg.solve(_to_xyz(ColourSpace()), _to_xyz(space))
    light = light @ matrix.T.astype(np.float32)
    if space.is_hdr:  # All three channels by the brightest, so that the hue stays.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2].clip(_KNEE))
        excess = peak - _KNEE
        light *= ((_KNEE + excess / (1 + excess / (1 - _KNEE))) / peak)[..., None]
    return Image.fromarray(_srgb_levels()[(light.clip(0, 1) * _STEPS + 0.5).astype(np.uint16)])


def signal_to_srgb(signal: Floats, space: ColourSpace) -> Image.Image:
    """`signal` is [height, width, 3], from 0 to 1."""
    return _shown(_linear(signal, space), space)


def picture_to_srgb(picture: Image.Image, space: ColourSpace) -> Image.Image:
    levels = _linear(np.linspace(0, 1, 256, dtype=np.float32), space)
    return _shown(levels[np.asarray(picture.convert("RGB"))], space)
