"""Jobs as a worker runs them. A job may be started any number of times, and makes at most one version."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from uuid import UUID

from sqlalchemy import update
from sqlalchemy.orm import Session

from patchwood.errors import NotFoundError, PatchwoodError
from patchwood.features.network import Network
from patchwood.model import file
from patchwood.model.evaluate import evaluate
from patchwood.model.examples import Example
from patchwood.model.model import Model
from patchwood.model.progress import Progress
from patchwood.model.train import train
from patchwood.service.context import Context
from patchwood.service.datasets import file_names
from patchwood.service.jobs import JobRequest, end_job
from patchwood.service.models import add_version
from patchwood.service.weights import get_network
from patchwood.store.blobs import digest_of
from patchwood.store.collector import collect
from patchwood.store.descriptors import JobCache
from patchwood.store.tables import DiscardedRow, JobRow, VersionRow, now

logger = logging.getLogger(__name__)

_ATTEMPTS = 3
_REPORT_SECONDS = 0.2
_TRAINED = 0.98


class _CancelledError(Exception):
    """The job has ended in the catalogue, so its work is not wanted."""


class JobRunner:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._catalogue = context.store.catalogue
        self._current: UUID | None = None
        self._next_report = 0.0

    def run(self, job_id: UUID) -> None:
        try:
            request, examples = self._begin(job_id)
            self._current = job_id
            if request.kind == "train":
                self._finish(job_id, request, self._train(job_id, request, examples))
            else:
                self._evaluate(job_id, request, examples)
        except _CancelledError:
            logger.info("job %s is no longer wanted", job_id)
        except PatchwoodError as error:
            self._fail(job_id, str(error))
        except Exception as error:
            logger.exception("job %s failed", job_id)
            self._fail(job_id, f"the job failed unexpectedly ({type(error).__name__}); the server's log has more")
        finally:
            self._current = None
            store = self._context.store
            collect(store)
            store.descriptors.trim(self._context.settings.descriptor_cache_bytes, store.blobs.has)

    def excuse_current_job(self) -> None:
        """The worker is being stopped on purpose, so this attempt does not count against the job."""
        job_id, self._current = self._current, None
        with self._catalogue.write() as session:
            session.execute(update(JobRow).filter_by(id=job_id).values(attempts=JobRow.attempts - 1))

    def _begin(self, job_id: UUID) -> tuple[JobRequest, list[Example]]:
        blobs, cache = self._context.store.blobs, JobCache(self._context.store.descriptors)
        with self._while_wanted(job_id) as (_, job):
            if job.attempts >= _ATTEMPTS:
                raise PatchwoodError(f"the worker died {_ATTEMPTS} times on this job; it may need more memory")
            job.attempts += 1
            job.status, job.stage, job.progress, job.started_at = "running", "starting", 0.0, now()
            return JobRequest(**job.request), [
                Example(digest, label, partial(blobs.get, digest), split, group, cache)
                for digest, label, split, group in job.snapshot
            ]

    def _train(self, job_id: UUID, request: JobRequest, examples: list[Example]) -> Model:
        def network() -> Network:
            self._report(job_id, 0, "getting the pretrained weights")
            return get_network(self._context.store, self._context.settings.weights)

        progress = Progress(partial(self._report_now_and_then, job_id), end=_TRAINED)
        return train(examples, request.method, request.params, request.seed, self._context.pool, progress, network)

    def _evaluate(self, job_id: UUID, request: JobRequest, examples: list[Example]) -> None:
        with self._catalogue.read() as session:
            version = session.get(VersionRow, UUID(session.get_one(JobRow, job_id).result["version_id"]))
            if version is None:
                raise NotFoundError("the version was deleted before it could be evaluated")
            names = file_names(session, request.dataset)
        model = file.loads(self._context.store.blobs.get(version.digest))
        progress = Progress(partial(self._report_now_and_then, job_id), stage="classifying")
        source = (f"the {request.split} split of " if request.split else "") + f"the dataset '{request.dataset}'"
        report = evaluate(model, examples, source, self._context.pool, progress).with_files(names)
        with self._while_wanted(job_id) as (_, job):
            job.report = report.model_dump()
            end_job(job, "succeeded")

    def _report_now_and_then(self, job_id: UUID, fraction: float, stage: str) -> None:
        if time.monotonic() >= self._next_report:
            self._report(job_id, fraction, stage)

    def _report(self, job_id: UUID, fraction: float, stage: str) -> None:
        self._next_report = time.monotonic() + _REPORT_SECONDS
        with self._while_wanted(job_id) as (_, job):
            job.progress, job.stage = round(fraction, 3), stage

    def _finish(self, job_id: UUID, request: JobRequest, model: Model) -> None:
        self._report(job_id, _TRAINED, "saving")
        data = file.dumps(model)
        with self._catalogue.write() as session:
            session.add(DiscardedRow(digest=digest_of(data)))  # In case the job is cancelled before a version names it.
        self._context.store.blobs.put([data])
        with self._while_wanted(job_id) as (session, job):
            name = request.model or request.dataset
            number = add_version(self._context, session, name, job, data, model.card, activate=request.activate)
            job.result = {"version": number, "notice": model.card.notice}
            end_job(job, "succeeded")
        logger.info("job %s made version %d of %s", job_id, number, name)

    def _fail(self, job_id: UUID, reason: str) -> None:
        with suppress(_CancelledError), self._while_wanted(job_id) as (_, job):
            end_job(job, "failed", reason)

    @contextmanager
    def _while_wanted(self, job_id: UUID) -> Iterator[tuple[Session, JobRow]]:
        """A transaction on a job that has not ended, so that nothing overwrites a cancel."""
        with self._catalogue.write() as session:
            job = session.get_one(JobRow, job_id)
            if job.ended_at:
                raise _CancelledError
            yield session, job
