"""One start of a job, and what it writes to the job's row. Only the latest start may, and none after the end."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, TypeVar
from uuid import UUID, uuid4

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from patchwood.errors import OutageError, PatchwoodError, UnavailableError
from patchwood.service.jobs import JobRequest, end_job
from patchwood.store.catalogue import Catalogue
from patchwood.store.tables import JobRow, now

Result = TypeVar("Result")

_ATTEMPTS = 3
_REPORT_SECONDS = 0.4
_RETRY_SECONDS, _PATIENCE_SECONDS = 0.5, 300
_WANTED = select(JobRow.id).filter_by(id=bindparam("job"), run=bindparam("run"), ended_at=None)


class UnwantedError(Exception):
    """The job has ended, or another worker has taken it."""


def patiently(work: Callable[..., Result], *arguments: Any) -> Result:
    """Sit out an outage of the database or the bucket."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(OutageError):
            return work(*arguments)
        time.sleep(_RETRY_SECONDS)
    return work(*arguments)


def _insisting(work: Callable[[], Result]) -> Result:
    """For a change without which nothing would ever end the job."""
    while True:
        with suppress(UnavailableError):
            return work()
        time.sleep(_RETRY_SECONDS)


class JobRun:
    def __init__(self, catalogue: Catalogue, job_id: UUID, run_id: UUID | None = None) -> None:
        self.job_id, self.id = job_id, run_id or uuid4()
        self._catalogue = catalogue
        self._next_report, self._stage = 0.0, ""

    def begin(self) -> tuple[JobRequest, list[Any]]:
        """Return the request and the snapshot of the pictures."""

        def claim() -> tuple[JobRow, list[Any]]:
            with self._catalogue.write() as session:
                job = session.get(JobRow, self.job_id)
                if job is None or job.ended_at:
                    raise UnwantedError
                if job.run != self.id:  # The reply to an earlier commit may have been lost.
                    job.run, job.attempts = self.id, job.attempts + 1
                job.status, job.stage, job.progress, job.started_at = "running", "starting", 0.0, now()
                return job, job.snapshot

        job, snapshot = _insisting(claim)
        if job.attempts > _ATTEMPTS:
            raise PatchwoodError(f"the worker died {_ATTEMPTS} times on this job; it may need more memory")
        return JobRequest(**job.request), snapshot

    def report(self, fraction: float, stage: str) -> None:
        if time.monotonic() >= self._next_report or stage != self._stage:
            self._next_report, self._stage = time.monotonic() + _REPORT_SECONDS, stage
            with suppress(UnavailableError), self.writing() as (_, job):
                job.progress, job.stage = round(fraction, 3), stage

    def is_wanted(self) -> bool:
        """In an outage, it is taken to be."""
        with suppress(UnavailableError):
            return self._catalogue.first(_WANTED, job=self.job_id, run=self.id) is not None
        return True

    def excuse(self) -> None:
        """The worker is being stopped on purpose, so this start does not count against the job."""
        with suppress(UnwantedError), self.writing() as (_, job):
            job.status, job.stage, job.run, job.attempts = "queued", "queued", None, job.attempts - 1

    def fail(self, reason: str) -> None:
        def end() -> None:
            with suppress(UnwantedError), self.writing() as (_, job):
                end_job(job, "failed", reason)

        _insisting(end)

    @contextmanager
    def writing(self, transaction: AbstractContextManager[Session] | None = None) -> Iterator[tuple[Session, JobRow]]:
        with transaction or self._catalogue.write() as session:
            job = session.get(JobRow, self.job_id)
            if job is None or job.ended_at or job.run != self.id:
                raise UnwantedError
            yield session, job
