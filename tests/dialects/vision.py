"""The official Custom Vision clients, pointed at a test server."""

from contextlib import contextmanager
from typing import NamedTuple

import pytest
from azure.cognitiveservices.vision.customvision.prediction import CustomVisionPredictionClient
from azure.cognitiveservices.vision.customvision.training import CustomVisionTrainingClient
from azure.cognitiveservices.vision.customvision.training import models as sdk
from msrest.authentication import ApiKeyCredentials
from msrest.exceptions import HttpOperationError

from tests.helpers import draw, eventually

KINDS = ("bricks", "waves")


class Trained(NamedTuple):
    id: str
    dataset: str
    tags: dict[str, str]
    iteration: str


def key_of(client):
    return client.headers.get("Authorization", "Bearer none").removeprefix("Bearer ")


def trainer_of(client, key=None):
    return _connect(CustomVisionTrainingClient, client, {"Training-key": key or key_of(client)})


def predictor_of(client, key=None):
    return _connect(CustomVisionPredictionClient, client, {"Prediction-key": key or key_of(client)})


def _connect(kind, client, headers):
    # Azure's portal gives endpoints with a final slash.
    connected = kind(f"{client.base_url}/", ApiKeyCredentials(in_headers=headers))
    connected.config.proxies.use_env_settings = False
    return connected


@contextmanager
def refused(code, *words, status=None):
    with pytest.raises(HttpOperationError) as caught:
        yield
    error = caught.value
    assert type(error).__name__ == "CustomVisionErrorException"
    assert error.error.code == code, error.message
    assert error.response.status_code == (status or (404 if code.startswith("NotFound") else 400))
    assert [word for word in words if word not in str(error)] == []


def entry(data, *tags, name="a.jpg"):
    return sdk.ImageFileCreateEntry(name=name, contents=data, tag_ids=list(tags))


def add(trainer, project, *entries, **batch):
    return trainer.create_images_from_files(project, sdk.ImageFileCreateBatch(images=list(entries), **batch))


def fill(trainer, project, count=2):
    """Return the tags' ids. The last one is the Negative tag."""
    tags = {}
    for kind, tag_type in zip(KINDS, ("Regular", "Negative"), strict=True):
        tags[kind] = trainer.create_tag(project, kind, type=tag_type).id
        assert add(
            trainer, project, *(entry(draw(kind, seed), tags[kind]) for seed in range(count))
        ).is_batch_successful
    return tags


def finish(trainer, project, iteration):
    eventually(lambda: trainer.get_iteration(project, iteration.id).status != "Training", seconds=120)
    ended = trainer.get_iteration(project, iteration.id)
    assert ended.status == "Completed", ended.training_error_details
    return ended


def dataset_of(client, project):
    return next(own for own in client.get("/v1/datasets?limit=1000").json()["items"] if own["id"] == project)["name"]
