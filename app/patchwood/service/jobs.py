"""Jobs as users see them: submit, follow and cancel."""

import json
from collections import Counter
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError, UnavailableError
from patchwood.model.examples import is_for_training
from patchwood.model.methods import METHODS, parse_request
from patchwood.model.report import Report
from patchwood.naming import Method
from patchwood.pictures.layout import Split
from patchwood.service.context import Context
from patchwood.service.datasets import find_dataset, select_pictures
from patchwood.service.models import find_version
from patchwood.service.names import Name
from patchwood.service.pages import Page, Paging, read_page
from patchwood.service.serving import ACTIVE
from patchwood.settings import Settings
from patchwood.store.blobs import digest_of
from patchwood.store.collector import deleting
from patchwood.store.tables import DatasetRow, IterationRow, JobRow, LabelRow, PictureRow, Status, now

_FIELDS_OF = {"train": {"method", "params", "seed", "activate"}, "evaluate": {"version", "split"}}
_PARAMS_SCHEMA = {"anyOf": [params.model_json_schema() for params in METHODS.values()]}


class JobRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["train", "evaluate"] = Field("train", description="`evaluate` scores a version on the dataset.")
    dataset: Name
    model: Name | None = Field(None, description="Defaults to the dataset's name.")
    method: Method = Field("auto", description="`auto` is the best that the server can do.")
    # Checked against the method, and kept as sent, so that defaults are resolved from the data.
    params: Annotated[dict[str, Any], WithJsonSchema(_PARAMS_SCHEMA)] = {}
    seed: int = Field(0, ge=0, lt=2**32)
    activate: bool = Field(True, description="Whether the new version becomes the active one.")
    version: int | str | None = Field(None, description="The number or alias to evaluate; `active` if left out.")
    split: Split | None = Field(None, description="Evaluate on this part of the dataset only.")


class Job(JobRequest):
    id: UUID
    status: Status = Field(examples=["succeeded"])
    progress: float = Field(description="From 0 to 1.", examples=[1.0])
    stage: str = Field(examples=["done"])
    version: int | None = Field(description="The version that the job made or evaluated.", examples=[1])
    error: str | None = Field(examples=[None])
    notice: str | None = Field(
        description="Why the version is not the best model, and how to get that.", examples=[None]
    )
    report: Report | None = Field(description="An evaluation's result. It is null in lists.", examples=[None])
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


def submit_job(context: Context, request: JobRequest) -> Job:
    """Check the request, then record it with a snapshot of the pictures and queue it, all or nothing."""
    for kind, fields in _FIELDS_OF.items():
        if kind != request.kind and (stray := sorted(fields & request.model_dump(exclude_defaults=True).keys())):
            raise InvalidInputError(f"{stray[0]}: only a job of the kind `{kind}` takes it")
    with context.store.catalogue.write() as session:
        return _view(add_job(context, session, request))


def add_job(context: Context, session: Session, request: JobRequest, label_ids: Collection[UUID] = ()) -> JobRow:
    """The job is queued when the session commits. With `label_ids`, it uses only those classes."""
    request = request.model_copy(update={"model": request.model or request.dataset})
    _check_queue(session, context.settings.max_queued_jobs)
    dataset = find_dataset(session, request.dataset)
    wanted = PictureRow.label_id.in_(label_ids) if label_ids else PictureRow.label_id.is_not(None)
    rows = session.execute(select_pictures(dataset).where(wanted))
    pictures = sorted(list(row) for row in rows if request.split in (None, row.split or "train"))
    job = JobRow(id=uuid4(), kind=request.kind, request=request.model_dump(), snapshot=pictures, result={})
    if request.kind == "train":
        _check_training(request, pictures, context.settings)
    else:
        job.result = _version_to_evaluate(session, request, pictures)
    session.add(job)
    if request.kind == "train" and request.model == request.dataset:
        session.add(_iteration(session, dataset, job))
    session.flush()
    context.store.queue.enqueue(session, job.id)
    return job


def list_jobs(context: Context, paging: Paging) -> Page[Job]:
    with context.store.catalogue.read() as session:
        return read_page(session, JobRow, paging, _view)


def get_job(context: Context, job_id: str) -> Job:
    with context.store.catalogue.read() as session:
        job = _find(session, job_id)
        return _view(job, job.report)


def cancel_job(context: Context, job_id: str) -> Job:
    """The job ends here and now; its worker sees that at its next report of progress."""
    with deleting(context.store) as session:  # It may be all that kept a deleted dataset's pictures.
        job = _find(session, job_id)
        if job.ended_at is None:
            end_job(job, "cancelled")
        elif job.status != "cancelled":
            raise ConflictError(f"the job has already {job.status}, so there is nothing to cancel")
        return _view(job)


def end_job(job: JobRow, status: Status, error: str | None = None) -> None:
    job.status, job.stage, job.error, job.ended_at = status, status, error, now()
    job.snapshot = []
    if status == "succeeded":
        job.progress, job.stage = 1.0, "done"


def _iteration(session: Session, dataset: DatasetRow, job: JobRow) -> IterationRow:
    sizes = Counter(label for _, label, *_ in job.snapshot)
    learnt = {label for _, label, split, _ in job.snapshot if is_for_training(split)}
    rows = session.scalars(select(LabelRow).filter_by(dataset_id=dataset.id).order_by(LabelRow.created_at, LabelRow.id))
    labels = [[str(row.id), row.name, row.negative, sizes[row.name]] for row in rows if row.name in learnt]
    last = session.scalar(select(func.max(IterationRow.number)).where(IterationRow.dataset_id == dataset.id))
    recipe = [job.request[field] for field in ("method", "params", "seed")]
    fingerprint = digest_of(json.dumps([recipe, labels, job.snapshot]).encode())
    return IterationRow(job=job, dataset_id=dataset.id, number=(last or 0) + 1, labels=labels, fingerprint=fingerprint)


def _check_queue(session: Session, most: int) -> None:
    if session.execute(select(func.count()).where(JobRow.status == "queued")).scalar_one() >= most:
        raise UnavailableError(f"PATCHWOOD_MAX_QUEUED_JOBS ({most:,}) jobs are waiting; cancel some, or try later")


def _check_training(request: JobRequest, pictures: list[list[Any]], settings: Settings) -> None:
    for name, limit in (("trees", settings.max_trees), ("depth", settings.max_depth)):
        if isinstance(value := request.params.get(name), int) and value > limit:
            raise TooLargeError(f"params.{name}: {value} is more than PATCHWOOD_MAX_{name.upper()} ({limit})")
    sizes = Counter(label for _, label, split, _ in pictures if is_for_training(split))
    parse_request(request.method, request.params, sizes)


def _version_to_evaluate(session: Session, request: JobRequest, pictures: list[list[Any]]) -> dict[str, Any]:
    """It is fixed now, whatever becomes of the alias or the model's name."""
    row = find_version(
        session, request.model or request.dataset, ACTIVE if request.version is None else str(request.version)
    )
    if {label for _, label, *_ in pictures}.isdisjoint(row.card["labels"]):
        part = f"the {request.split} split of " if request.split else ""
        raise InvalidInputError(f"{part}dataset '{request.dataset}' has no picture of any of the model's classes")
    return {"version": row.number, "version_id": str(row.id)}


def _find(session: Session, job_id: str) -> JobRow:
    try:
        job = session.get(JobRow, UUID(job_id))
    except ValueError:
        job = None
    if job is None:
        raise NotFoundError(f"there is no job '{job_id}'; GET /v1/jobs lists them")
    return job


def _view(job: JobRow, report: Any = None) -> Job:
    return Job(
        **job.request | {"version": job.result.get("version")},
        id=job.id,
        status=job.status,
        progress=job.progress,
        stage=job.stage,
        report=report,
        error=job.error,
        notice=job.result.get("notice"),
        created_at=job.created_at,
        started_at=job.started_at,
        ended_at=job.ended_at,
    )
