"""Time and peak memory of uploads: archives of more and more pictures, and several huge pictures at once."""

import io
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from benchmarks.common import save
from benchmarks.served import peak_mb
from patchwood.demo.drawing import KINDS, draw
from patchwood.demo.local_server import local_server

_COUNTS = (1000, 10_000, 100_000)
_CLASSES = 500
_HUGE_SIZE = (12_000, 8_400)
_HUGE_FORMS: dict[str, dict[str, Any]] = {
    "JPEG": {"progressive": True, "subsampling": "4:4:4"},
    "PNG": {"compress_level": 1},
    "WEBP": {"method": 0},
    "TIFF": {},
}
_COPIES = 2


def measure(files: list[Path], copies: int = 1, label: str | None = None, **settings: Any) -> dict[str, float]:
    """Send the files in one form to a new server, from so many clients at once."""
    with TemporaryDirectory() as store, local_server(Path(store), workers=0, **settings) as (client, process):

        def send(dataset: int) -> int:
            with ExitStack() as opened:
                parts = [("file", opened.enter_context(file.open("rb"))) for file in files]
                reply = client.post(f"/v1/datasets/{dataset}/images", files=parts, data={"label": label or ""})
            return int(reply.raise_for_status().json()["added"])

        idle_mb, start = peak_mb(process.pid), time.perf_counter()
        with ThreadPoolExecutor(copies) as clients:
            added = sum(clients.map(send, range(copies)))
        return {
            "added": added,
            "upload_mb": round(copies * sum(file.stat().st_size for file in files) / 1e6),
            "seconds": round(time.perf_counter() - start, 1),
            "idle_mb": idle_mb,
            "peak_mb": peak_mb(process.pid),
        }


def write_archive(file: Path, count: int) -> Path:
    drawn = [_as_jpeg(draw(kind, seed)) for kind in KINDS for seed in range(5)]
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(count):
            # Bytes after its end make a JPEG another file.
            archive.writestr(f"class {number % _CLASSES}/{number}.jpg", drawn[number % len(drawn)] + b"%d" % number)
    return file


def _as_jpeg(picture: bytes) -> bytes:
    """In colour, and of about 20 kB, so that 100,000 make 2 GB."""
    buffer = io.BytesIO()
    Image.open(io.BytesIO(picture)).convert("RGB").save(buffer, "JPEG", quality=83)
    return buffer.getvalue()


def write_huge_pictures(folder: Path) -> list[Path]:
    picture = Image.open(io.BytesIO(draw("bricks", 0))).convert("RGB").resize(_HUGE_SIZE, Image.Resampling.BILINEAR)
    for kind, options in _HUGE_FORMS.items():
        picture.save(folder / kind, kind, **options)
    return [folder / kind for kind in _HUGE_FORMS]


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        figures = {f"{count} pictures": measure([write_archive(folder / "zip", count)]) for count in _COUNTS}
        # With a thread for each picture, only the memory budget holds them back.
        huge = write_huge_pictures(folder)
        figures["100 megapixels"] = measure(huge, _COPIES, "huge", threads=_COPIES * len(huge))
    save("uploads", figures)


if __name__ == "__main__":
    main()
