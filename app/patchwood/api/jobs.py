"""Routes under /v1/jobs."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.models import Example
from pydantic import Field

from patchwood.api.dependencies import Service, Stopping, StrictQuery
from patchwood.errors import OutageError, UnavailableError
from patchwood.service import jobs
from patchwood.service.context import Context
from patchwood.service.pages import Page, Paging

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])

# A long job is asked after less often, which delays its news by a hundredth of its time at most.
_QUICKEST_POLL, _SLOWEST_POLL, _POLL_SHARE = 0.05, 1.0, 0.01
_EXAMPLES = {
    "defaults": Example(summary="Train with the defaults", value={"dataset": "parts"}),
    "variant": Example(
        summary="One maximum-likelihood tree, not activated",
        value={"dataset": "parts", "method": "forest", "params": {"estimator": "ml", "trees": 1}, "activate": False},
    ),
    "evaluation": Example(
        summary="Score the active version on a dataset",
        value={"kind": "evaluate", "dataset": "parts", "model": "parts"},
    ),
}


class Waiting(StrictQuery):
    wait: float = Field(0, ge=0, le=86_400, description="Hold the reply until the job ends, for up to so many seconds.")


@router.post("", status_code=202)
async def submit_job(
    context: Service,
    request: Annotated[jobs.JobRequest, Body(openapi_examples=_EXAMPLES)],
    query: Annotated[Waiting, Query()],
    response: Response,
    is_stopping: Stopping,
) -> jobs.Job:
    """Train a new version of a model on a dataset as that is now, or evaluate a version on it."""
    job = await run_in_threadpool(jobs.submit_job, context, request)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return await _follow(context, job, query.wait, is_stopping)


@router.get("")
def list_jobs(context: Service, paging: Annotated[Paging, Query()]) -> Page[jobs.Job]:
    """The jobs, newest first."""
    return jobs.list_jobs(context, paging)


@router.get("/{id}")
async def get_job(context: Service, id: str, query: Annotated[Waiting, Query()], is_stopping: Stopping) -> jobs.Job:
    """A job's status and progress."""
    return await _follow(context, await run_in_threadpool(jobs.get_job, context, id), query.wait, is_stopping)


@router.post("/{id}/cancel")
def cancel_job(context: Service, id: str) -> jobs.Job:
    """Stop a queued or running job. It makes no version."""
    return jobs.cancel_job(context, id)


async def _follow(context: Context, job: jobs.Job, seconds: float, is_stopping: Callable[[], bool]) -> jobs.Job:
    start = time.monotonic()
    while job.ended_at is None and (waited := time.monotonic() - start) < seconds and not is_stopping():
        await asyncio.sleep(min(max(_QUICKEST_POLL, _POLL_SHARE * waited), _SLOWEST_POLL))
        with suppress(OutageError):  # The job was accepted, and a 503 would invite a second one.
            job = await run_in_threadpool(jobs.get_job, context, str(job.id))
    if job.status == "succeeded":
        with suppress(UnavailableError):  # Whoever hears of the version finds it loaded.
            await run_in_threadpool(context.models.refresh)
    return job
