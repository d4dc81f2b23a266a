"""Jobs as a worker runs them. A job may be started any number of times, and makes at most one version."""

import logging
from functools import partial
from uuid import UUID

from patchwood.compute import ComputePool
from patchwood.errors import NotFoundError, PatchwoodError
from patchwood.features.network import Network
from patchwood.model import file
from patchwood.model.evaluate import evaluate
from patchwood.model.examples import Example
from patchwood.model.model import Card, Model
from patchwood.model.progress import Progress
from patchwood.model.report import Report
from patchwood.model.train import train
from patchwood.service import logs
from patchwood.service.context import Context
from patchwood.service.datasets import file_names
from patchwood.service.fetching import read_picture
from patchwood.service.job_run import JobRun, UnwantedError, patiently
from patchwood.service.jobs import JobRequest, end_job
from patchwood.service.models import add_version
from patchwood.service.sharing import describe_together
from patchwood.service.upkeep import tidy
from patchwood.service.weights import get_network
from patchwood.store.deposit import Deposit
from patchwood.store.descriptors import JobCache
from patchwood.store.tables import JobRow, VersionRow

logger = logging.getLogger(__name__)

_TRAINED = 0.98


class JobRunner:
    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        self.current: JobRun | None = None  # From its beginning until the last of its computing has stopped.

    def run(self, job_id: UUID) -> None:
        run = JobRun(self._store.catalogue, job_id)
        with logs.about(job_id=str(job_id)):
            try:
                self._attempt(run)
            except UnwantedError:
                logger.info("the job is no longer wanted here")
            except PatchwoodError as error:
                logger.warning("the job failed: %s", error)
                run.fail(str(error))
            except Exception as error:
                logger.exception("the job failed")
                run.fail(f"the job failed unexpectedly ({type(error).__name__}); the worker's log has more")
            tidy(self._context)

    def _attempt(self, run: JobRun) -> None:
        request, snapshot = run.begin()
        logger.info("the job starts, on %d pictures of %s", len(snapshot), request.dataset)
        cache = JobCache(self._store.descriptors)
        examples = [
            Example(digest, label, partial(read_picture, self._store, digest), split, group, cache)
            for digest, label, split, group in snapshot
        ]
        self.current, pool = run, ComputePool(self._context.settings.threads)
        try:
            if request.kind == "train":
                model = self._train(run, request, examples, pool)
                run.report(_TRAINED, "saving")
                patiently(self._save_version, run, request, file.dumps(model), model.card)
            else:
                patiently(self._save_report, run, self._evaluate(run, request, examples, pool))
        finally:
            pool.shutdown(cancel_futures=True)
            self.current = None

    def _train(self, run: JobRun, request: JobRequest, examples: list[Example], pool: ComputePool) -> Model:
        def network() -> Network:
            run.report(0, "getting the pretrained weights")
            return patiently(get_network, self._store, self._context.settings.weights)

        progress, describe = Progress(run.report, end=_TRAINED), partial(describe_together, self._store, run)
        return train(examples, request.method, request.params, request.seed, pool, progress, network, describe)

    def _evaluate(self, run: JobRun, request: JobRequest, examples: list[Example], pool: ComputePool) -> Report:
        def fetch() -> tuple[bytes, dict[str, str]]:
            with self._store.catalogue.read() as session:
                version = session.get(VersionRow, UUID(session.get_one(JobRow, run.job_id).result["version_id"]))
                if version is None:
                    raise NotFoundError("the version was deleted before it could be evaluated")
                names = file_names(session, request.dataset)
            return self._store.blobs.get(version.digest), names

        data, names = patiently(fetch)
        source = (f"the {request.split} split of " if request.split else "") + f"the dataset '{request.dataset}'"
        progress = Progress(run.report, stage="classifying")
        return evaluate(file.loads(data), examples, source, pool, progress).with_files(names)

    def _save_report(self, run: JobRun, report: Report) -> None:
        with run.writing() as (_, job):
            job.report = report.model_dump()
            end_job(job, "succeeded")

    def _save_version(self, run: JobRun, request: JobRequest, data: bytes, card: Card) -> None:
        name = request.model or request.dataset
        with Deposit(self._store) as deposit:
            version = VersionRow(digest=deposit.add(data), size=len(data), card=card.model_dump())
            with run.writing(deposit.recording()) as (session, job):
                add_version(session, name, version, job, activate=request.activate)
                job.result = job.result | {"version": version.number, "notice": card.notice}
                end_job(job, "succeeded")
        logger.info("the job made version %d of %s", version.number, name)
