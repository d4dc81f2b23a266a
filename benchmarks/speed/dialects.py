"""The other vendors' own clients, pointed at Patchwood."""

import time
from collections.abc import Sequence
from typing import Any

import httpx
import numpy as np
import tritonclient.http
from azure.cognitiveservices.vision.customvision.prediction import CustomVisionPredictionClient
from azure.cognitiveservices.vision.customvision.training import CustomVisionTrainingClient
from azure.cognitiveservices.vision.customvision.training.models import ImageFileCreateBatch, ImageFileCreateEntry
from msrest.authentication import ApiKeyCredentials

from patchwood.model.examples import Example

_AZURE_BATCH, _AZURE_PAGE = 64, 256
_POLL_SECONDS = 0.05
_PUBLISHED = "published"


class Triton:
    def __init__(self, url: httpx.URL) -> None:
        self.client = tritonclient.http.InferenceServerClient(url.netloc.decode(), network_timeout=600)

    def classify(self, model: str, *pictures: bytes) -> None:
        tensor = tritonclient.http.InferInput("image", [len(pictures)], "BYTES")
        tensor.set_data_from_numpy(np.array(pictures, object))
        assert len(self.client.infer(model, [tensor]).as_numpy("label")) == len(pictures)


class AzureProject:
    """It is also the dataset, and the model, of its name."""

    def __init__(self, url: httpx.URL, name: str) -> None:
        credentials = ApiKeyCredentials(in_headers={"Training-Key": "unused", "Prediction-Key": "unused"})
        self._training = CustomVisionTrainingClient(str(url), credentials)
        self._prediction = CustomVisionPredictionClient(str(url), credentials)
        self._training.config.keep_alive = self._prediction.config.keep_alive = True
        found = [project for project in self._training.get_projects() if project.name == name]
        self._id = (found[0] if found else self._training.create_project(name)).id

    def upload(self, examples: Sequence[Example]) -> None:
        tags = {tag.name: tag.id for tag in self._training.get_tags(self._id)}
        for label in {example.label for example in examples} - tags.keys():
            tags[label] = self._training.create_tag(self._id, label).id
        entries = [ImageFileCreateEntry(name=e.digest, contents=e.read(), tag_ids=[tags[e.label]]) for e in examples]
        for start in range(0, len(entries), _AZURE_BATCH):
            batch = ImageFileCreateBatch(images=entries[start : start + _AZURE_BATCH])
            assert self._training.create_images_from_files(self._id, batch).is_batch_successful

    def train(self) -> None:
        iteration = self._training.train_project(self._id)
        while iteration.status == "Training":
            time.sleep(_POLL_SECONDS)
            iteration = self._training.get_iteration(self._id, iteration.id)
        assert iteration.status == "Completed", iteration.training_error_details

    def iterations(self) -> list[Any]:
        return list(self._training.get_iterations(self._id))

    def publish(self, iteration: str) -> None:
        self._training.publish_iteration(self._id, iteration, _PUBLISHED, "unused", overwrite=True)

    def classify(self, picture: bytes) -> None:
        assert self._prediction.classify_image_with_no_store(self._id, _PUBLISHED, picture).predictions

    def report(self, iteration: str) -> None:
        self._training.get_iteration_performance(self._id, iteration)

    def pictures(self) -> list[Any]:
        found: list[Any] = []
        while page := self._training.get_tagged_images(self._id, take=_AZURE_PAGE, skip=len(found)):
            found += page
        return found
