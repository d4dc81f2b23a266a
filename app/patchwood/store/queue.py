"""The DBOS queue that hands jobs to workers. It shares the catalogue's database."""

from collections.abc import Callable
from uuid import UUID

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from sqlalchemy.orm import Session

_APPLICATION = "patchwood"
_QUEUE = "jobs"
_WORKFLOW = "job"
# DBOS would use a hash of the code, and strand waiting jobs at each upgrade.
_WORKFLOW_VERSION = "1"
_POLL_SECONDS = 0.05


class JobQueue:
    def __init__(self, database_url: str) -> None:
        self._url = database_url
        self._client = DBOSClient(
            system_database_url=database_url,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            lazy=True,
        )

    def migrate(self) -> None:
        DBOS.migrate(self._url)

    def enqueue(self, session: Session, job_id: UUID) -> None:
        """Queue the job if and when the session commits."""
        self._client.enqueue_in_transaction(
            session,
            {
                "queue_name": _QUEUE,
                "workflow_name": _WORKFLOW,
                "workflow_id": str(job_id),
                "app_version": _WORKFLOW_VERSION,
            },
            str(job_id),
        )

    def consume(self, worker: str, run: Callable[[UUID], None]) -> None:
        """Start running jobs in the background, one at a time; first those that `worker` left unfinished."""
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": self._url,
                "application_version": _WORKFLOW_VERSION,
                "executor_id": worker,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="run")
        def step(job_id: str) -> None:
            run(UUID(job_id))

        # The job's row counts the attempts, where it can also say why they ended.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def workflow(job_id: str) -> None:
            step(job_id)

        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=_POLL_SECONDS)

    def close(self) -> None:
        self._client.destroy()
