"""Files for the readers' tests, and an upload's intake without a server."""

import io
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from patchwood.pictures.archives import Unpacker
from patchwood.pictures.files import File
from patchwood.service.intake import Intake
from patchwood.service.upload_options import UploadOptions
from patchwood.settings import Settings
from tests.helpers import encode, zipped

SETTINGS = Settings()


@cache
def tiny(number=0):
    """A small picture, unlike that of any other number."""
    return encode(np.random.default_rng(number).integers(0, 256, (8, 8), dtype=np.uint8))


def as_file(name, data):
    return File(name, len(data), lambda: io.BytesIO(data))


def unpacker(max_files=1000, max_bytes=10**8, encoding="utf-8"):
    return closing(Unpacker(Path(tempfile.gettempdir()), max_files, max_bytes, encoding))


def take(files, **options):
    with unpacker() as opened:
        return Intake([as_file(*file) for file in files.items()], UploadOptions(**options), opened, SETTINGS)


def take_zip(pictures, others=None, **options):
    """The intake of one archive, with pictures under the given names."""
    return take({"set.zip": zipped(dict.fromkeys(pictures, tiny()) | (others or {}))}, **options)


def places(intake):
    """Each picture's label, followed by its split if it has one."""
    return {own.file.name: f"{own.label} {own.split}" if own.split else own.label for own in intake.pictures}


def reasons(intake):
    return {skipped.file: skipped.reason for skipped in intake.skipped}


def zipped_in(encoding, files):
    """A zip whose names are in the encoding and not marked as UTF-8, which zipfile will not write."""
    raw = [name.encode(encoding) for name in files]
    stand_ins = [chr(ord("A") + number).encode() * len(name) for number, name in enumerate(raw)]
    archive = zipped({name.decode(): data for name, data in zip(stand_ins, files.values(), strict=True)})
    for stand_in, name in zip(stand_ins, raw, strict=True):
        archive = archive.replace(stand_in, name)
    return archive
