"""The DBOS queues that hand jobs, and tasks within them, to workers. They share the catalogue's database."""

import logging
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, error
from sqlalchemy.orm import Session

from patchwood.store.catalogue import Catalogue

_APPLICATION = "patchwood"
_JOB, _TASK = "job", "task"
_QUEUES = {_JOB: "jobs", _TASK: "tasks"}
# DBOS would use a hash of the code, and strand waiting jobs at each upgrade.
_WORKFLOW_VERSION = "1"
_TASK_POLL_SECONDS = 0.5
# One task computes while the other fetches or sends.
_AT_ONCE = {_JOB: 1, _TASK: 2}
_RESCUED, _NEW = 1, 2  # Priorities; the lower goes first.

Task = dict[str, Any]


class Claim(NamedTuple):
    """A job that a worker has taken from the queue, and not yet finished."""

    workflow: str
    worker: str

    @property
    def job(self) -> str:
        return self.workflow.rstrip("+")


class JobQueue:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._url = catalogue, catalogue.database.url
        self._client = DBOSClient(
            system_database_url=self._url,
            system_database_engine=catalogue.database.queue_engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )

    def migrate(self) -> None:
        with self._catalogue.translating():
            DBOS.migrate(self._url)

    def enqueue(self, session: Session, job_id: UUID) -> None:
        """Queue the job if and when the session commits."""
        self._enqueue(session, _JOB, str(job_id), str(job_id))

    def claims(self) -> list[Claim]:
        return [Claim(own.workflow_id, own.executor_id) for own in self._list(name=_JOB, status="PENDING")]

    def hand_on(self, claim: Claim) -> None:
        """Queue a dead worker's job anew. The new id follows from the old, so it is once however many do so."""
        with self._catalogue.write() as session:
            self._enqueue(session, _JOB, f"{claim.workflow}+", claim.job, _RESCUED)
        self.withdraw([claim.workflow])

    def offer(self, tasks: dict[str, Task]) -> None:
        with self._catalogue.write() as session:
            for task_id, task in tasks.items():
                self._enqueue(session, _TASK, task_id, task)

    def results(self, task_ids: Collection[str]) -> dict[str, str | None]:
        """Of those that are done."""
        done = self._list(workflow_ids=list(task_ids), status="SUCCESS", load_output=True)
        return {task.workflow_id: task.output for task in done}

    def withdraw(self, ids: Collection[str]) -> None:
        with self._catalogue.translating():
            self._client.cancel_workflows(list(ids))

    def prune(self, before: datetime) -> None:
        """Forget what has ended. A job's own row keeps its story."""
        ended = self._list(status=["SUCCESS", "ERROR", "CANCELLED"], end_time=before.isoformat(), limit=10_000)
        with self._catalogue.translating():
            self._client.delete_workflows([own.workflow_id for own in ended])

    def consume(self, worker: str, run_job: Callable[[UUID], None], run_task: Callable[[Task], str | None]) -> None:
        """Start running jobs and tasks in the background."""
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": self._url,
                "system_database_engine": self._catalogue.database.queue_engine,
                "application_version": _WORKFLOW_VERSION,
                "executor_id": worker,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "use_listen_notify": False,
                # In an outage it warns at every poll, and the catalogue says so once.
                "log_level": "ERROR",
            }
        )

        @DBOS.workflow(name=_JOB)
        def job(job_id: str) -> None:
            DBOS.run_step({"name": "run"}, run_job, UUID(job_id))

        @DBOS.workflow(name=_TASK)
        def task(task: Task) -> str | None:
            return DBOS.run_step({"name": "run"}, run_task, task)

        DBOS.logger.addFilter(_is_news)
        DBOS.launch()
        for kind, seconds in ((_JOB, self._catalogue.database.poll_seconds), (_TASK, _TASK_POLL_SECONDS)):
            DBOS.register_queue(_QUEUES[kind], worker_concurrency=_AT_ONCE[kind], polling_interval_sec=seconds)

    def close(self) -> None:
        self._client.destroy()

    def _enqueue(self, session: Session, kind: str, own_id: str, argument: object, priority: int = _NEW) -> None:
        self._client.enqueue_in_transaction(
            session,
            {
                "queue_name": _QUEUES[kind],
                "workflow_name": kind,
                "workflow_id": own_id,
                "app_version": _WORKFLOW_VERSION,
                "priority": priority,
            },
            argument,
        )

    def _list(self, load_output: bool = False, **wanted: Any) -> list[Any]:
        with self._catalogue.translating():
            return self._client.list_workflows(load_input=False, load_output=load_output, **wanted)


def _is_news(record: logging.LogRecord) -> bool:
    """It is usual for a task to be withdrawn while it runs."""
    return not (record.exc_info and isinstance(record.exc_info[1], error.DBOSAwaitedWorkflowCancelledError))
