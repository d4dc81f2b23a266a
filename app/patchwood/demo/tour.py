"""Upload, train and classify over HTTP, and show what happened."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.table import Table

from patchwood.client import Answer
from patchwood.demo.drawing import KINDS, draw, draw_archive
from patchwood.demo.local_server import local_server

_TRAINING_SEEDS = range(5)
_NEW_SEEDS = range(100, 110)
_YOUR_TURN = """
For your own pictures, put one folder a class in parts/, run `patchwood serve`, and:

patchwood train parts --model parts
patchwood classify parts new.jpg

Or zip the folder, and use any HTTP client:

curl -F file=@parts.zip localhost:8000/v1/datasets/parts/images
curl --json '{"dataset": "parts"}' 'localhost:8000/v1/jobs?wait=600'
curl -F file=@new.jpg localhost:8000/v1/models/parts/classify"""


def run_demo() -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    console.print(f"The demo draws its own pictures, of {len(KINDS)} kinds of surface: {', '.join(KINDS)}.")
    console.print("Starting a server on a temporary store. The first start compiles the kernels.")
    with TemporaryDirectory() as store, local_server(Path(store), workers=1) as server, server.connect() as client:
        receipt = client.upload("surfaces", draw_archive(_TRAINING_SEEDS))
        console.print(f"Uploaded {receipt.added} pictures, {len(_TRAINING_SEEDS)} a class.")

        console.print("Training. The first time, that fetches the pretrained weights (88 MB).")
        job = client.train("surfaces")
        console.print(f"Trained version {job.version} of the model '{job.model}'.")
        if job.notice:
            console.print(f"It was {job.notice}.")

        kinds = [kind for _ in _NEW_SEEDS for kind in KINDS]
        pictures = [draw(kind, seed) for seed in _NEW_SEEDS for kind in KINDS]
        start = time.perf_counter()
        results = [result for result in client.classify_many("surfaces", pictures) if isinstance(result, Answer)]
        seconds = time.perf_counter() - start

    table = Table("new picture of", "label", "confidence")
    for result, kind in zip(results[: 2 * len(KINDS)], kinds, strict=False):
        table.add_row(kind, result.label, f"{result.confidence:.2f}")
    console.print(table)
    right = sum(result.label == kind for result, kind in zip(results, kinds, strict=True))
    console.print(f"{right} of {len(results)} new pictures right, in {seconds:.2f} s.")
    console.print(_YOUR_TURN)
