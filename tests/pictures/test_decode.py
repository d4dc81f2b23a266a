import io
import struct

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_area
from tests.helpers import draw, encode

WHOLE = 10**9
# It reaches neither black nor white, so that stretching it would show.
PICTURE = np.asarray(ImageOps.autocontrast(Image.open(io.BytesIO(draw("bricks", 0)))))[:64, :96] // 4 * 3 + 20
COLOUR = Image.fromarray(np.dstack([PICTURE + 40, PICTURE, PICTURE - 20]))


def assert_shows(data, picture, tolerance=0):
    for mode in ("L", "RGB"):
        expected = np.asarray(picture.convert(mode), dtype=int)
        assert np.abs(decode(data, WHOLE, mode=mode) - expected).mean() <= tolerance


def save(image, kind, **options):
    if kind != "HEIF":
        return encode(image.copy(), kind, **options)
    # Not as Pillow's plugin, which would take the place of the decoder under test.
    buffer = io.BytesIO()
    pillow_heif.from_pillow(image).save(buffer, quality=95, enc_params={"preset": "ultrafast"}, **options)
    return buffer.getvalue()


def second_frame():
    return {"save_all": True, "append_images": [ImageOps.invert(COLOUR)]}


FORMS = {
    "JPEG": save(COLOUR, "JPEG", quality=95),
    "progressive JPEG": save(COLOUR, "JPEG", quality=95, progressive=True),
    "CMYK JPEG": save(COLOUR.convert("CMYK"), "JPEG", quality=95),
    "motion photo": save(COLOUR, "JPEG", quality=95) + b"\0\0\0\x18ftypmp42" + bytes(500),
    "MPO": save(COLOUR, "MPO", quality=95, **second_frame()),
    "palette PNG": save(COLOUR.quantize(), "PNG"),
    "WebP": save(COLOUR, "WEBP", quality=95),
    "animated WebP": save(COLOUR, "WEBP", lossless=True, **second_frame()),
    "AVIF": save(COLOUR, "AVIF", quality=95, speed=10),
    "HEIC": save(COLOUR, "HEIF"),
    "animated GIF": save(COLOUR, "GIF", **second_frame()),
    "TIFF of two pages": save(COLOUR, "TIFF", compression="tiff_lzw", **second_frame()),
    "Lab TIFF": save(COLOUR.convert("LAB"), "TIFF"),
    **{kind: save(COLOUR, kind) for kind in ("PNG", "BMP", "PPM")},
}


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_picture_and_its_first_part_is_refused(form):
    assert_shows(FORMS[form], COLOUR, tolerance=3)
    with pytest.raises(InvalidInputError, match="damaged"):
        decode(FORMS[form][: len(FORMS[form]) // 3], 1)


@pytest.mark.parametrize(
    ("kind", "orientation"),
    [("PNG", number) for number in range(9)] + [(kind, 6) for kind in ("JPEG", "WEBP", "TIFF", "AVIF", "HEIF")],
)
def test_pictures_are_turned_once_as_a_viewer_turns_them(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    viewed = ImageOps.exif_transpose(Image.open(io.BytesIO(encode(COLOUR, exif=exif))))
    assert_shows(save(COLOUR, kind, exif=exif.tobytes()), viewed, tolerance=0 if kind in ("PNG", "TIFF") else 5)


def test_odd_metadata_does_not_spoil_the_pixels():
    assert_shows(encode(COLOUR, exif=b"Exif\0\0nonsense"), COLOUR)
    assert_shows(encode(COLOUR, icc_profile=b"nonsense"), COLOUR)
    history = PngImagePlugin.PngInfo()
    history.add_text("history", "edited " * 300_000, zip=True)
    assert_shows(encode(COLOUR, pnginfo=history), COLOUR)


@pytest.mark.parametrize(
    ("white", "kind"), [(65535, "PNG"), (65535, "PPM"), (4095, "TIFF"), (1023, "PNG"), (1.0, "TIFF"), (255.0, "TIFF")]
)
def test_deep_samples_give_the_same_levels_as_8_bits(white, kind):
    deep = PICTURE / 255 * white
    deep = deep.astype(np.float32) if isinstance(white, float) else deep.round().astype(np.uint16)
    assert_shows(encode(deep, kind), Image.fromarray(PICTURE))


@pytest.mark.parametrize("samples", [PICTURE + np.uint16(30_000), PICTURE - np.float32(100)], ids=["narrow", "signed"])
def test_measurements_in_no_usual_range_are_stretched(samples):
    assert_shows(encode(samples, "TIFF"), ImageOps.autocontrast(Image.fromarray(PICTURE)), tolerance=1)


def test_samples_that_are_not_numbers_are_black():
    holes = np.where(PICTURE > 100, PICTURE, np.nan).astype(np.float32)
    assert_shows(encode(holes, "TIFF"), Image.fromarray(PICTURE * (PICTURE > 100)))


def test_transparent_parts_are_white():
    cutout, indexed, expected = COLOUR.convert("RGBA"), COLOUR.quantize(255), COLOUR.copy()
    indexed.putpalette((indexed.getpalette() + [0] * 768)[:768])
    for image, fill in ((cutout, (9, 9, 9, 0)), (indexed, 255), (expected, "white")):
        image.paste(fill, (0, 0, 96, 20))
    assert_shows(encode(cutout), expected)
    assert_shows(encode(cutout, "WEBP", lossless=True, exact=True), expected)
    assert_shows(encode(indexed, transparency=255), expected, tolerance=1)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "HEIF"])
def test_a_colour_profile_is_obeyed(kind):
    # In this profile, the first channel is blue and the last is red.
    swapped = bytearray(SRGB)
    for tag, other in ((b"rXYZ", b"bXYZ"), (b"bXYZ", b"rXYZ")):
        struct.pack_into("4s", swapped, SRGB.index(tag), other)
    stored = Image.merge("RGB", COLOUR.split()[::-1])
    assert_shows(save(stored, kind, icc_profile=bytes(swapped)), COLOUR, tolerance=0 if kind == "PNG" else 5)


def test_an_srgb_profile_changes_nothing():
    assert np.array_equal(decode(encode(COLOUR, "JPEG", icc_profile=SRGB), 1), decode(encode(COLOUR, "JPEG"), 1))


def test_a_large_jpeg_is_decoded_small_but_not_too_small():
    assert decode(encode(COLOUR.resize((2400, 1600)), "JPEG"), 256 * 256).shape == (400, 600)


def test_another_large_picture_is_averaged_down_without_seams():
    large = COLOUR.resize((2601, 1701), Image.Resampling.NEAREST)
    assert np.array_equal(decode(encode(large, "BMP"), 256 * 256, mode="RGB"), large.reduce(2))


def test_a_jpeg_needs_no_end_marker():
    assert np.array_equal(decode(FORMS["JPEG"][:-2], WHOLE), decode(FORMS["JPEG"], WHOLE))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"BMW parts, in stock since March", "not a picture;"),
        (b"<html>404</html>", "web page"),
        (b"%PDF-1.7", "PDF"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        (b"Rar!\x1a\x07", "only zip and tar"),
        (encode(PICTURE[:1, :1]), "1×1"),
    ],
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
