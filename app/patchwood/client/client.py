"""The native API as methods. docs/clients.md lists them."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, Self, TypedDict, Unpack
from uuid import UUID

from patchwood.client import replies
from patchwood.client.batches import classify_all, classify_one
from patchwood.client.connection import Connection, route
from patchwood.client.remote_model import RemoteModel
from patchwood.client.replies import Answer, Job, Page, Picture, Receipt, Refusal
from patchwood.client.saving import replacing
from patchwood.client.sending import OnBytes, form, part_of
from patchwood.client.sources import AnyPath, Source
from patchwood.errors import JobError, NotFoundError, PatchwoodError, configured
from patchwood.naming import Existing
from patchwood.pictures.layout import clean_label
from patchwood.pictures.splits import Split
from patchwood.settings import ClientSettings

# A version's number or alias. None is the active version.
Which = int | str | None
OnJob = Callable[[Job], object]

_POLL_SECONDS = 0.25


class UploadOptions(TypedDict, total=False):
    label: str | None
    split: Split | None
    group: str | None
    existing: Existing
    layout: str | None
    label_column: str | None
    name_encoding: str | None
    table_encoding: str | None


class PictureChange(TypedDict, total=False):
    label: str
    split: Split
    group: str | None


class TreePath(TypedDict, total=False):
    tree: int
    leaf: int
    label: str


class Training(TypedDict, total=False):
    model: str | None
    method: str
    params: Mapping[str, Any]
    seed: int
    activate: bool


class Client:
    """A Patchwood server. Threads may share one client. What goes wrong is raised as a `PatchwoodError`.

    `url` and `key` default to PATCHWOOD_URL, and to PATCHWOOD_API_KEY or else PATCHWOOD_PREDICT_KEY. It waits `timeout`
    seconds for a silent server, and goes on asking a busy one for `patience` seconds.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 600, patience: float = 60
    ) -> None:
        self._server = Connection(configured(ClientSettings, url=url, api_key=key or None), timeout, patience)

    def __repr__(self) -> str:
        return f"Client({self._server.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.http.close()

    def check_ready(self) -> None:
        """Raise `UnavailableError` unless a server answers, and its kernels are warm within `patience`."""
        self._server.send("GET", "/readyz")

    # Datasets

    def upload(
        self, dataset: str, *sources: Source, on_bytes: OnBytes | None = None, **options: Unpack[UploadOptions]
    ) -> Receipt:
        """Add folders, archives, or loose pictures with a `label`. By default, what the dataset holds stays."""
        path, files = route("datasets", dataset, "images"), form([part_of(source) for source in sources], on_bytes)
        return self._server.ask(Receipt, "POST", path, query=dict(options), files=files)

    def datasets(self) -> Iterator[replies.Dataset]:
        return self._server.each(Page[replies.Dataset], route("datasets"))

    def dataset(self, dataset: str) -> replies.Dataset:
        return self._server.ask(replies.Dataset, "GET", route("datasets", dataset))

    def delete_dataset(self, dataset: str) -> None:
        self._server.send("DELETE", route("datasets", dataset))

    def pictures(
        self, dataset: str, *, label: str | None = None, split: Split | None = None, unlabelled: bool = False
    ) -> Iterator[Picture]:
        path = route("datasets", dataset, "images")
        return self._server.each(Page[Picture], path, label=label, split=split, unlabelled=unlabelled or None)

    def picture(self, dataset: str, id: str) -> Picture:
        return self._server.ask(Picture, "GET", route("datasets", dataset, "images", id))

    def picture_content(self, dataset: str, id: str, *, size: int | None = None) -> bytes:
        """The file as it was sent, or a JPEG whose longer side is at most `size`."""
        return self._server.send("GET", route("datasets", dataset, "images", id, "content"), query={"size": size})

    def change_picture(self, dataset: str, id: str, **change: Unpack[PictureChange]) -> Picture:
        return self._server.ask(Picture, "PATCH", route("datasets", dataset, "images", id), json=change)

    def delete_picture(self, dataset: str, id: str) -> None:
        self._server.send("DELETE", route("datasets", dataset, "images", id))

    def classes(self, dataset: str) -> Iterator[replies.Class]:
        return self._server.each(Page[replies.Class], route("datasets", dataset, "labels"))

    def rename_class(self, dataset: str, label: str, new_label: str) -> replies.Class:
        """If another class has the new label, the two are merged."""
        return self._server.ask(replies.Class, "PATCH", self._class_route(dataset, label), json={"name": new_label})

    def delete_class(self, dataset: str, label: str) -> None:
        """Its pictures go with it."""
        self._server.send("DELETE", self._class_route(dataset, label))

    # Jobs

    def train(self, dataset: str, *, on_job: OnJob | None = None, **training: Unpack[Training]) -> Job:
        """Train a version, and wait for it. Ctrl-C cancels the job."""
        return self._run(lambda: self.start_training(dataset, **training), on_job)

    def evaluate(
        self,
        model: str,
        dataset: str,
        *,
        version: Which = None,
        split: Split | None = None,
        on_job: OnJob | None = None,
    ) -> replies.Report:
        """Score a version on a dataset, and wait for the report. Ctrl-C cancels the job."""
        job = self._run(lambda: self.start_evaluation(model, dataset, version=version, split=split), on_job)
        assert job.report
        return job.report

    def start_training(self, dataset: str, **training: Unpack[Training]) -> Job:
        return self._server.ask(Job, "POST", route("jobs"), json={"dataset": dataset, **training})

    def start_evaluation(self, model: str, dataset: str, *, version: Which = None, split: Split | None = None) -> Job:
        request = {"kind": "evaluate", "model": model, "dataset": dataset, "version": version, "split": split}
        return self._server.ask(Job, "POST", route("jobs"), json=request)

    def wait(self, id: UUID | str, *, on_job: OnJob | None = None) -> Job:
        """Return the job once it has succeeded, or raise `JobError`. `on_job` sees it a few times a second."""
        while True:
            job = self.job(id, wait=_POLL_SECONDS)
            if on_job:
                on_job(job)
            if job.status == "succeeded":
                return job
            if job.ended_at:
                raise JobError(f"the job failed: {job.error}" if job.status == "failed" else "the job was cancelled")

    def jobs(self) -> Iterator[Job]:
        return self._server.each(Page[Job], route("jobs"))

    def job(self, id: UUID | str, *, wait: float = 0) -> Job:
        return self._server.ask(Job, "GET", route("jobs", id), query={"wait": wait})

    def cancel(self, id: UUID | str) -> Job:
        return self._server.ask(Job, "POST", route("jobs", id, "cancel"))

    # Answers

    def classify(self, model: str, picture: Source, *, version: Which = None) -> Answer:
        """Label one picture, or raise `InvalidInputError`."""
        return classify_one(RemoteModel(self._server, route("models", model, "classify"), version), picture)

    def classify_many(
        self, model: str, pictures: Source | Iterable[Source], *, version: Which = None
    ) -> Iterator[Answer | Refusal]:
        """Yield a result for each picture, or each file in a folder, in order and all from one version."""
        return classify_all(RemoteModel(self._server, route("models", model, "classify"), version), pictures)

    def explain(self, model: str, picture: Source, *, label: str | None = None, version: Which = None) -> bytes:
        """A PNG of the picture under a heat map of the evidence for a label, by default the predicted one."""
        path, query = route("models", model, "explain"), {"label": label, "version": version}
        return self._server.send("POST", path, query=query, files=form([part_of(picture)]))

    def evidence(
        self, model: str, picture: Source, *, label: str | None = None, version: Which = None
    ) -> replies.Evidence:
        """The numbers behind `explain`."""
        path, query = route("models", model, "explain"), {"label": label, "version": version, "format": "json"}
        return self._server.ask(replies.Evidence, "POST", path, query=query, files=form([part_of(picture)]))

    # Models

    def models(self) -> Iterator[replies.Model]:
        return self._server.each(Page[replies.Model], route("models"))

    def model(self, model: str) -> replies.Model:
        return self._server.ask(replies.Model, "GET", route("models", model))

    def delete_model(self, model: str) -> None:
        self._server.send("DELETE", route("models", model))

    def versions(self, model: str) -> Iterator[replies.Version]:
        return self._server.each(Page[replies.Version], route("models", model, "versions"))

    def version(self, model: str, version: Which = None) -> replies.Version:
        path = route("models", model, "versions", "active" if version is None else version)
        return self._server.ask(replies.Version, "GET", path)

    def delete_version(self, model: str, version: int) -> None:
        self._server.send("DELETE", route("models", model, "versions", version))

    def promote(self, model: str, version: int, *, alias: str = "active") -> replies.Model:
        """Make a version the active one, or give it another alias."""
        path = route("models", model, "aliases", alias)
        return self._server.ask(replies.Model, "PUT", path, json={"version": version})

    def delete_alias(self, model: str, alias: str) -> None:
        self._server.send("DELETE", route("models", model, "aliases", alias))

    def report(self, model: str, *, version: Which = None) -> replies.VersionReport:
        path = route("models", model, "report")
        return self._server.ask(replies.VersionReport, "GET", path, query={"version": version})

    def subcategories(self, model: str, *, version: Which = None) -> replies.Subcategories:
        path = route("models", model, "subcategories")
        return self._server.ask(replies.Subcategories, "GET", path, query={"version": version})

    def map_weights(self, model: str, *, version: Which = None, **tree_path: Unpack[TreePath]) -> replies.MapWeights:
        path = route("models", model, "map-weights")
        return self._server.ask(replies.MapWeights, "GET", path, query={"version": version, **tree_path})

    def plot_map_weights(self, model: str, *, version: Which = None, **tree_path: Unpack[TreePath]) -> bytes:
        """A PNG."""
        path = route("models", model, "map-weights.png")
        return self._server.send("GET", path, query={"version": version, **tree_path})

    def export_model(
        self, model: str, to: AnyPath | IO[bytes], *, version: Which = None, on_bytes: OnBytes | None = None
    ) -> None:
        """Write a version to a stream or a file. The file is replaced only once all of it has come."""
        with (
            replacing(Path(to)) if isinstance(to, str | os.PathLike) else nullcontext(to) as stream,
            self._server.stream("GET", route("models", model, "export"), query={"version": version}) as response,
        ):
            for chunk in response.iter_bytes():
                stream.write(chunk)
                if on_bytes:
                    on_bytes(response.num_bytes_downloaded, int(response.headers.get("Content-Length", 0)))

    def import_model(self, model: str, source: Source, *, on_bytes: OnBytes | None = None) -> replies.Version:
        """Add an exported file as the next version. It becomes active only as the model's first."""
        path = route("models", model, "import")
        return self._server.ask(replies.Version, "POST", path, files=form([part_of(source)], on_bytes))

    def _class_route(self, dataset: str, label: str) -> str:
        for own in self.classes(dataset):
            if own.name == clean_label(label):
                return route("datasets", dataset, "labels", own.id)
        raise NotFoundError(f"dataset '{dataset}' has no class '{label}'")

    def _run(self, start: Callable[[], Job], on_job: OnJob | None) -> Job:
        # On a thread, Ctrl-C cannot come between the server's accepting the job and our learning its id.
        with ThreadPoolExecutor(1) as thread:
            starting = thread.submit(start)
            try:
                return self.wait(starting.result().id, on_job=on_job)
            except KeyboardInterrupt as interrupt:
                try:
                    self.cancel(starting.result().id)
                    interrupt.add_note("the job was cancelled")
                except PatchwoodError as error:
                    interrupt.add_note(f"the job was not cancelled: {error}")
                raise
