"""A picture file's bytes to the upright pixels that a viewer would show."""

import io
import math
from contextlib import closing
from typing import Literal

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.WebPImagePlugin import WebPImageFile

from patchwood.arrays import Pixels
from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.colours import flattened, in_eight_bits, transform_to_srgb
from patchwood.pictures.formats import picture_formats
from patchwood.pictures.memory import PICTURE_MEMORY

pi_heif.register_heif_opener()

Mode = Literal["L", "RGB"]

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
_JPEG_END = b"\xff\xd9"
# The decoder reads a little ahead. This lets it finish a JPEG that lacks only its end marker.
_JPEG_PADDING = bytes(16)
# A large picture is converted in bands of this size, and averaged down to no less.
_BAND_PIXELS = 1024**2
# The decoders' peak memory as measured, without and with transparency.
_BYTES_A_PIXEL = {"AVIF": (11, 15), "HEIF": (9, 13), "TIFF": (9, 9), "WEBP": (9, 9)}
_BYTES_A_PLAIN_PIXEL = 5
_BYTES_AN_ANIMATED_WEBP_PIXEL = 17


def take_over_pillow() -> None:
    """Change Pillow's settings for the whole process. Only Patchwood's own processes may, not one that imports it."""
    # Its limits are below what some cameras produce, and below the metadata that some editors write.
    Image.MAX_IMAGE_PIXELS = None
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
    # The C library returns blocks this large to the system when they are freed, and keeps smaller ones for each thread.
    Image.core.set_block_size(64 * 1024**2)  # type: ignore[attr-defined]


def decode(data: bytes, wanted_pixels: int, max_pixels: int | None = None, mode: Mode = "L") -> Pixels:
    """Return (height, width) grey or (height, width, 3) sRGB. A large picture comes smaller, but no less than wanted.

    It waits until the process has the memory. Without `max_pixels`, no picture is refused for being large.
    """
    formats = picture_formats(data)
    if formats == ["JPEG"] and not data.endswith(_JPEG_END):
        data += _JPEG_PADDING
    try:
        image = Image.open(io.BytesIO(data), formats=formats)
        width, height = image.size
        _check_sides(width, height, max_pixels)
        transform = transform_to_srgb(image)
        if isinstance(image, JpegImageFile):
            _prepare_jpeg(image, len(data), wanted_pixels, None if transform else mode)
        memory = len(data) + _decoder_bytes(image, width * height)
        if max_pixels is not None and memory > PICTURE_MEMORY.size:
            raise TooLargeError(
                f"the picture is {width}×{height} pixels, and as {image.format} needs more memory than "
                f"PATCHWOOD_PICTURE_MEMORY_BYTES ({PICTURE_MEMORY.size:,}); scale it down"
            )
        with PICTURE_MEMORY.borrow(memory):
            with closing(image):
                shown = _reduced(_loaded(image, data), wanted_pixels)
                turn = _turn(image)
                shown = in_eight_bits(shown) if shown.mode == "F" else shown
                shown = transform.apply(shown.convert(transform.input_mode)) if transform else shown
                shown = shown if shown.mode == mode else shown.convert(mode)
                pixels = np.asarray(shown if turn is None else shown.transpose(turn))
            del image, shown  # Some decoders keep their buffers for as long as the picture lives.
            return pixels
    except UnidentifiedImageError:
        raise InvalidInputError(
            f"the picture is damaged, or is a rare kind of {formats[-1]} that is not read; save it again as 8-bit PNG"
        ) from None
    except Image.DecompressionBombError as error:
        raise TooLargeError(
            f"the picture is too large for this program's PIL.Image.MAX_IMAGE_PIXELS ({error})"
        ) from None
    except InvalidInputError:
        raise
    except Exception as error:  # Pillow's decoders signal damage with many types.
        raise InvalidInputError(f"the picture is damaged or incomplete ({error})") from error


def _check_sides(width: int, height: int, max_pixels: int | None) -> None:
    size = f"the picture is {width}×{height} pixels"
    if min(width, height) < SMALLEST_SIDE:
        raise InvalidInputError(f"{size}; each side needs at least {SMALLEST_SIDE}")
    if max_pixels is not None and width * height > max_pixels:
        raise TooLargeError(f"{size}, more than PATCHWOOD_MAX_PIXELS ({max_pixels:,}); scale it down")


def _prepare_jpeg(image: JpegImageFile, size: int, wanted_pixels: int, mode: Mode | None) -> None:
    image.decodermaxblock = size  # Arithmetic coding cannot be read a piece at a time.
    if image.quantization:  # Lossless JPEG has none, and cannot be decoded smaller.
        scale = math.sqrt(wanted_pixels / (image.width * image.height))
        image.draft(mode, (math.ceil(image.width * scale), math.ceil(image.height * scale)))


def _decoder_bytes(image: Image.Image, stored_pixels: int) -> int:
    if isinstance(image, JpegImageFile):
        # One of several scans holds all its 16-bit coefficients, however small it is decoded.
        return 2 * image.layers * stored_pixels + _BYTES_A_PLAIN_PIXEL * image.width * image.height
    if isinstance(image, WebPImageFile) and image.is_animated:
        return _BYTES_AN_ANIMATED_WEBP_PIXEL * stored_pixels
    costs = _BYTES_A_PIXEL.get(str(image.format))
    return (costs[image.has_transparency_data] if costs else _BYTES_A_PLAIN_PIXEL) * stored_pixels


def _loaded(image: Image.Image, data: bytes) -> Image.Image:
    if not isinstance(image, WebPImageFile) or image.is_animated:
        image.load()
        return image
    # Pillow reads every WebP as an animation, in twice the memory.
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("broken WebP data")
    channels = samples.shape[2]
    return Image.frombuffer("RGBA"[:channels], image.size, samples, "raw", "BGRA"[:channels], 0, 1)


def _reduced(image: Image.Image, wanted_pixels: int) -> Image.Image:
    """Flatten the picture. A large one shrinks by a whole factor, and is never copied whole."""
    width, height = image.size
    factor = math.isqrt(width * height // max(wanted_pixels, _BAND_PIXELS))
    if factor < 2:
        return flattened(image)
    rows = factor * math.ceil(_BAND_PIXELS / (width * factor))
    tops = range(0, height, rows)
    bands = [flattened(image.crop((0, top, width, min(top + rows, height)))).reduce(factor) for top in tops]
    whole = Image.new(bands[0].mode, (bands[0].width, sum(band.height for band in bands)))
    for top, band in zip(tops, bands, strict=True):
        whole.paste(band, (0, top // factor))
    return whole


def _turn(image: Image.Image) -> Image.Transpose | None:
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Damaged metadata does not spoil the pixels.
        return None
