import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_area
from tests.helpers import draw, encode

WHOLE = 10**9
PICTURE = np.asarray(ImageOps.autocontrast(Image.open(io.BytesIO(draw("bricks", 0)))))[:120, :200].copy()
PICTURE[0, :2] = 0, 255


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"])
def test_every_format_gives_the_picture(kind):
    data = encode(Image.fromarray(PICTURE).convert("RGB"), kind, **({} if kind == "TIFF" else {"quality": 95}))
    assert np.abs(decode(data, WHOLE) - PICTURE.astype(int)).mean() < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_as_a_viewer_turns_them(orientation, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    viewed = ImageOps.exif_transpose(Image.open(io.BytesIO(encode(PICTURE, exif=exif))))
    assert np.array_equal(decode(encode(PICTURE, kind, exif=exif), WHOLE), viewed)


@pytest.mark.parametrize("deep", [PICTURE * np.uint16(257), PICTURE * np.uint16(16), PICTURE / np.float32(255)])
def test_deep_samples_are_scaled_not_clipped(deep):
    assert np.array_equal(decode(encode(deep, "TIFF"), WHOLE), PICTURE)


def test_transparent_parts_are_white():
    alpha = np.full_like(PICTURE, 255)
    alpha[:50] = 0
    pixels = decode(encode(np.dstack([PICTURE] * 3 + [alpha])), WHOLE)
    assert (pixels[:50] == 255).all()
    assert np.array_equal(pixels[50:], PICTURE[50:])


def test_a_large_jpeg_is_decoded_small_but_not_too_small():
    data = encode(Image.fromarray(PICTURE).resize((2400, 1600)), "JPEG")
    assert decode(data, 256 * 256).shape == (400, 600)


def test_a_jpeg_needs_all_its_pixels_but_not_its_end_marker():
    data = encode(PICTURE, "JPEG")
    assert np.array_equal(decode(data[:-2], WHOLE), decode(data, WHOLE))
    with pytest.raises(InvalidInputError, match="incomplete"):
        decode(data[: len(data) // 2], 1)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"<html>404</html>", "not a picture"), (encode(PICTURE[:1, :1]), "1×1")]
)
def test_refusals_name_the_cause(data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        decode(data, WHOLE)


def test_too_many_pixels_are_refused_from_the_header():
    with pytest.raises(TooLargeError, match="PATCHWOOD_MAX_PIXELS"):
        decode(b"P5 60000 60000 255 ", WHOLE, max_pixels=10**8)


@given(st.integers(8, 3000), st.integers(8, 3000))
def test_any_shape_gets_the_working_area_and_room_for_a_patch(height, width):
    scaled = to_area(np.zeros((height, width), np.uint8), 256 * 256, 20)
    assert min(scaled.shape) >= 20
    assert scaled.size == pytest.approx(256 * 256, rel=0.03)
