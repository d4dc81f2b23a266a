"""Exported files: in this process, and on another server."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import patchwood
from patchwood.cli.exits import Exit
from patchwood.demo.drawing import KINDS
from patchwood.demo.local_server import local_server
from patchwood.errors import InvalidInputError
from patchwood.model import file
from patchwood.model.model import Model
from patchwood.model.progress import Progress
from patchwood.model.train import train
from tests.helpers import draw, drawn_examples
from tests.pretrained import network
from tests.terminal import class_folders, write_files

NO_KEY = "patchwood: this server needs a key; set PATCHWOOD_API_KEY to what `patchwood key` shows on the server\n"


def test_the_server_the_file_and_an_import_into_an_empty_store_agree(run, api, surfaces, name, pool, monkeypatch):
    write_files(Path("new"), class_folders([100], KINDS))

    def answers(model):
        return json.loads(run("classify", model, "new", "--json").out)["results"]

    # Trained here, since the shared server must stay without weights.
    pretrained = train(drawn_examples(range(2)), "auto", {"resolution": 56}, 0, pool, Progress(), network)
    assert api.import_model(name, file.dumps(pretrained)).features == "dinov2"
    served = {model: answers(model) for model in (surfaces, name)}
    assert served[name][0]["probabilities"] == pretrained.predict(draw("bricks", 100)).probabilities
    assert [run("export", model).code for model in served] == [0, 0]

    with local_server(Path("empty").absolute(), workers=0, api_key="full", predict_key="predicts") as other:
        monkeypatch.setenv("PATCHWOOD_URL", str(other.client.base_url))
        assert run("models") == (Exit.NO_ACCESS, "", NO_KEY)
        monkeypatch.setenv("PATCHWOOD_PREDICT_KEY", "predicts")
        assert run("import", f"{name}.patchwood").code == Exit.NO_ACCESS
        monkeypatch.setenv("PATCHWOOD_API_KEY", "full")
        assert [run("import", f"{model}.patchwood").code for model in served] == [0, 0]
        monkeypatch.delenv("PATCHWOOD_API_KEY")

        for model, results in served.items():
            assert len({result["confidence"] for result in results}) > 1
            assert answers(model) == answers(f"{model}.patchwood") == results


def test_the_hosts_threads_are_as_it_set_them(model_file, monkeypatch):
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    during, predict = set(), Model.predict
    monkeypatch.setattr(Model, "predict", lambda *arguments: during.update(blas_threads()) or predict(*arguments))
    monkeypatch.setattr(cv2, "setNumThreads", None)
    with threadpool_limits(2), ThreadPoolExecutor(3) as threads:
        model = patchwood.load(model_file.read_bytes())
        pictures = [draw(kind, 100) for kind in KINDS]
        model.classify(pictures[0])
        between = [blas_threads() for _ in model.classify_many(pictures)]
        assert (during, between) == ({1}, [{2}] * 4)

        assert [answer.label for answer in threads.map(model.classify, pictures)] == model.labels == list(KINDS)
        assert blas_threads() == {2}


def test_the_hosts_limit_on_pixels_holds(model_file, monkeypatch):
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 2000)
    with pytest.raises(InvalidInputError, match="MAX_IMAGE_PIXELS"):
        patchwood.load(model_file).classify(draw("waves", 0))
