"""Write a release's fixture: `python -m tests.released.make NAME`. An earlier one is never written again."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.numpy

from patchwood.demo.drawing import KINDS, draw
from patchwood.demo.local_server import local_server
from patchwood.store.folder import CATALOGUE_FILE
from tests.helpers import run_job
from tests.pretrained import checkpoint

LISTINGS = ["datasets", "datasets/parts/labels", "datasets/parts/images", "models", "models/forest/report", "jobs"]
SMALL_FOREST = {"size": 64, "trees": 2, "depth": 3, "components": 16, "split_components": 8}
MODELS = {
    "forest": {"method": "forest", "params": SMALL_FOREST},
    "subcategory": {"method": "subcategory", "params": {"components": 2, "split": "always", "words": 10}},
    "sift": {"params": {"features": "sift", "resolution": 56}},
    "auto": {},
}


def fill(client):
    for kind in ("bricks", "waves"):
        for seed in range(6):
            query = {"label": f"{kind} é", "split": "test" if seed == 5 else "train", "group": str(seed)}
            client.post("/v1/datasets/parts/images", content=draw(kind, seed), params=query).raise_for_status()
    for model, request in MODELS.items():
        run_job(client, dataset="parts", model=model, **request)
    run_job(client, dataset="parts", model="forest", **MODELS["forest"], seed=1, activate=False)
    client.put("/v1/models/forest/aliases/trial", json={"version": 2}).raise_for_status()
    run_job(client, kind="evaluate", dataset="parts", model="forest")


def main(folder):
    (folder / "pictures").mkdir(parents=True)
    for kind in KINDS:
        (folder / "pictures" / f"{kind}.jpg").write_bytes(draw(kind, 100))
    files = [("file", (path.name, path.read_bytes())) for path in sorted(folder.glob("pictures/*"))]
    with TemporaryDirectory() as scratch:
        store = Path(scratch, "store")
        safetensors.numpy.save_file(checkpoint(), Path(scratch, "model.safetensors"))
        with local_server(store, weights=scratch) as (client, _):
            fill(client)
            (folder / "forest.patchwood").write_bytes(client.get("/v1/models/forest/export").content)
        with local_server(store, workers=0) as (client, _):
            waiting = client.post("/v1/jobs", json={"dataset": "parts", "model": "waiting", **MODELS["forest"]}).json()
            expected = {
                "listings": {path: client.get(f"/v1/{path}").json() for path in LISTINGS},
                "answers": {name: client.post(f"/v1/models/{name}/classify", files=files).json() for name in MODELS},
                "waiting": waiting["id"],
            }
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
        shutil.copytree(store / "blobs", folder / "store" / "blobs")
        with closing(sqlite3.connect(store / CATALOGUE_FILE)) as catalogue:
            catalogue.execute("VACUUM INTO ?", [str(folder / "store" / CATALOGUE_FILE)])


if __name__ == "__main__":
    main(Path(__file__).parent / sys.argv[1])
