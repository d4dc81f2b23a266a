"""What a file is, by its first bytes."""

import re

from patchwood.errors import InvalidInputError

HEAD_BYTES = 512

# By Pillow's names. It opens many more, among them PostScript by running another program.
_PICTURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1)",
    "HEIF": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PPM": rb"P[1-6f]\s",
}
_OTHERS = {
    "a PDF document": rb"%PDF",
    "an SVG drawing": rb"(?i)\s*(<\?xml.*)?<svg",
    "a web page, as a failed download leaves": rb"(?i)\s*<(!doctype html|html)",
    "a Git LFS pointer to one, which `git lfs pull` fetches": rb"version \S+git-lfs",
    "a zip archive or an office document": rb"PK\x03\x04",
    "a 7z or RAR archive, and only zip and tar are unpacked": rb"7z\xbc\xaf|Rar!",
    "a video": rb"....ftyp(isom|mp4|qt)",
}


def picture_formats(head: bytes) -> list[str]:
    """The formats of picture that start so. If there are none, the error says what the file is instead."""
    if formats := _matching(_PICTURES, head):
        return formats
    if not head:
        raise InvalidInputError("the file is empty")
    instead = "".join(f" but {kind}" for kind in _matching(_OTHERS, head))
    raise InvalidInputError(f"the file is not a picture{instead}; pictures may be {', '.join(_PICTURES)}")


def _matching(signatures: dict[str, bytes], head: bytes) -> list[str]:
    return [name for name, signature in signatures.items() if re.match(signature, head[:HEAD_BYTES], re.DOTALL)]
