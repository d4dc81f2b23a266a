"""Upload, train and classify over HTTP, and show what happened."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from rich.console import Console
from rich.table import Table

from patchwood.demo.drawing import KINDS, draw, draw_archive
from patchwood.demo.local_server import local_server
from patchwood.errors import PatchwoodError

_TRAINING_SEEDS = range(5)
_NEW_SEEDS = range(100, 110)
_YOUR_TURN = """
For your own pictures, zip one folder a class as parts.zip, run `patchwood serve`, and:

curl -F file=@parts.zip localhost:8000/v1/datasets/parts/images
curl --json '{"dataset": "parts"}' 'localhost:8000/v1/jobs?wait=600'
curl -F file=@new.jpg localhost:8000/v1/models/parts/classify"""


def run_demo() -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    console.print(f"The demo draws its own pictures, of {len(KINDS)} kinds of surface: {', '.join(KINDS)}.")
    console.print("Starting a server on a temporary store. The first start compiles the kernels.")
    with TemporaryDirectory() as store, local_server(Path(store), workers=1) as (client, _):
        receipt = _post(client, "/v1/datasets/surfaces/images", content=draw_archive(_TRAINING_SEEDS))
        console.print(f"Uploaded {receipt['added']} pictures, {len(_TRAINING_SEEDS)} a class.")

        console.print("Training. The first time, that fetches the pretrained weights (88 MB).")
        job = _post(client, "/v1/jobs?wait=300", json={"dataset": "surfaces"})
        if job["status"] != "succeeded":
            raise PatchwoodError(f"the job is {job['status']}: {job['error']}")
        console.print(f"Trained version {job['version']} of the model '{job['model']}'.")
        if job["notice"]:
            console.print(f"It was {job['notice']}.")

        kinds = [kind for _ in _NEW_SEEDS for kind in KINDS]
        files = [("file", (f"{kind}-{seed}.jpg", draw(kind, seed))) for seed in _NEW_SEEDS for kind in KINDS]
        start = time.perf_counter()
        results = _post(client, "/v1/models/surfaces/classify", files=files)["results"]
        seconds = time.perf_counter() - start

    table = Table("new picture", "label", "confidence")
    for result in results[: 2 * len(KINDS)]:
        table.add_row(result["file"], result["label"], f"{result['confidence']:.2f}")
    console.print(table)
    right = sum(result["label"] == kind for result, kind in zip(results, kinds, strict=True))
    console.print(f"{right} of {len(results)} new pictures right, in {seconds:.2f} s.")
    console.print(_YOUR_TURN)


def _post(client: httpx.Client, url: str, **body: Any) -> Any:
    response = client.post(url, **body)
    if response.is_error:
        raise PatchwoodError(response.json()["detail"])
    return response.json()
