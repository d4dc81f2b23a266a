"""Stored samples of any kind to 8-bit sRGB: transparency, deep samples and colour profiles."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

Transform = ImageCms.ImageCmsTransform

# White in floats, and in 8, 10, 12, 14 and 16 bits. Files seldom say which of these they use.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_FEWEST_LEVELS = 16
_LARGEST_PROFILE_BYTES = 8 * 1024**2
_PROBE_COLOURS = 256
# The many profiles that call themselves sRGB differ by this many levels.
_SRGB_TOLERANCE = 2


def flattened(image: Image.Image) -> Image.Image:
    """The picture over white, in one of the modes L, RGB, CMYK and F."""
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(np.asarray(image, dtype=np.float32))
    if image.has_transparency_data:
        layer, white = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        white.paste(layer, mask=layer)
        return white
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def in_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep samples by the smallest usual range that holds them, or by their own if that leaves too little."""
    samples = np.asarray(image)
    valid = np.isfinite(samples)
    finite = samples[valid] if valid.any() else np.zeros(1)
    low, high = float(finite.min()), float(finite.max())
    black, white = 0.0, next((float(white) for white in _WHITES if high <= white), None)
    if white is None or low < 0 or 0 < (high - low) * 255 / white < _FEWEST_LEVELS:
        black, white = low, high
    levels = (np.where(valid, samples, black).astype(np.float64) - black) * (255 / (white - black or 1))
    return Image.fromarray(levels.round().astype(np.uint8))


def transform_to_srgb(image: Image.Image) -> Transform | None:
    """What the picture's colour profile asks for, or None if that changes nothing."""
    profile = image.info.get("icc_profile")
    if not isinstance(profile, bytes) or len(profile) > _LARGEST_PROFILE_BYTES:
        return None
    is_grey = Image.getmodebase(image.mode) == "L"
    return _transform(profile, "CMYK" if image.mode == "CMYK" else "L" if is_grey else "RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> Transform | None:
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None  # Viewers also pass over a profile that is damaged or meant for another mode.
    probe = Image.frombytes(mode, (_PROBE_COLOURS, 1), np.random.default_rng(0).bytes(4 * _PROBE_COLOURS))
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > _SRGB_TOLERANCE else None
