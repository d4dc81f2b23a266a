"""A picture file's bytes to the upright pixels that a viewer would show."""

import io
import math
from typing import Literal

import numpy as np
import pi_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from patchwood.arrays import Pixels
from patchwood.errors import InvalidInputError, TooLargeError

pi_heif.register_heif_opener()
# `max_pixels` replaces Pillow's own limit, which is below what some cameras produce.
Image.MAX_IMAGE_PIXELS = None

Mode = Literal["L", "RGB"]

# Pillow opens many more, among them PostScript by running another program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
SMALLEST_SIDE = 8

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_JPEG_START = b"\xff\xd8"
# The decoder reads a little ahead. This lets it finish a JPEG that lacks only its end marker.
_JPEG_PADDING = bytes(16)


def decode(data: bytes, wanted_pixels: int, max_pixels: int | None = None, mode: Mode = "L") -> Pixels:
    """Return (height, width) grey or (height, width, 3) RGB. A JPEG is decoded smaller, to no less than is wanted."""
    if not data:
        raise InvalidInputError("the file is empty")
    if data.startswith(_JPEG_START):
        data += _JPEG_PADDING
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            _check_size(image, max_pixels)
            scale = math.sqrt(wanted_pixels / (image.width * image.height))
            image.draft(mode, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
            image.load()
            turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            shown = _shown(image, mode)
            return np.asarray(shown if turn is None else shown.transpose(turn))
    except UnidentifiedImageError:
        raise InvalidInputError(f"the file is not a picture; send one of {', '.join(FORMATS)}") from None
    except InvalidInputError:
        raise
    except Exception as error:  # Pillow's decoders signal damage with many types.
        raise InvalidInputError(f"the picture is damaged or incomplete ({error})") from error


def _check_size(image: Image.Image, max_pixels: int | None) -> None:
    size = f"the picture is {image.width}×{image.height} pixels"
    if min(image.size) < SMALLEST_SIDE:
        raise InvalidInputError(f"{size}; each side needs at least {SMALLEST_SIDE}")
    if max_pixels is not None and image.width * image.height > max_pixels:
        raise TooLargeError(f"{size}, more than PATCHWOOD_MAX_PIXELS ({max_pixels:,}); scale it down")


def _shown(image: Image.Image, mode: Mode) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _stretched(image)
    elif image.has_transparency_data:
        layer, image = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == mode else image.convert(mode)


def _stretched(image: Image.Image) -> Image.Image:
    """Spread deep samples over 8 bits. Their files do not say which part of the range is in use."""
    levels = np.array(image, dtype=np.float32)
    valid = np.isfinite(levels)
    levels -= levels.min(where=valid, initial=levels.max(where=valid, initial=0))
    levels[~valid] = 0
    levels *= 255 / (levels.max() or 1)
    return Image.fromarray(levels.round().astype(np.uint8))
