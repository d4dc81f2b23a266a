"""The application, and what runs beside it for as long as it does."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, FastAPI

import patchwood
from patchwood.api import classify, datasets, health, jobs, models, problems, web
from patchwood.api.azure import images, iterations, predictions, projects, refusals
from patchwood.api.azure.paths import Respell
from patchwood.api.guard import BEARER, Guard
from patchwood.api.inference import routes as inference
from patchwood.api.limits import Limits
from patchwood.errors import UnavailableError
from patchwood.model.warm import warm_up_serving
from patchwood.service.context import Context
from patchwood.service.keys import Keys
from patchwood.service.supervisor import keep_worker
from patchwood.service.upkeep import repeat

_DESCRIPTION = """
Learns to classify pictures from a few examples. Upload labelled pictures, train, classify:

```
curl -F file=@parts.zip localhost:8000/v1/datasets/parts/images
curl --json '{"dataset": "parts"}' 'localhost:8000/v1/jobs?wait=60'
curl -F file=@new.jpg localhost:8000/v1/models/parts/classify
```
"""
# An upload's list of files is held in memory while it is added. The others wait with their bodies on disk.
_INTAKES_AT_ONCE = 2


def create_app(context: Context, is_stopping: Callable[[], bool]) -> FastAPI:
    """Requests that only wait end as soon as `is_stopping`, since the server waits for them."""

    async def work_when_warm() -> None:
        """A worker that started sooner would slow the server's start, and compile the same kernels beside it."""
        await asyncio.wait([app.state.warming])
        await keep_worker(context.settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.context, app.state.is_stopping = context, is_stopping
        app.state.intake_turns = CapacityLimiter(_INTAKES_AT_ONCE)
        # Requests wait for the compute pool on these threads, and must not hold up those that do not need it.
        to_thread.current_default_thread_limiter().total_tokens = context.settings.max_queued_requests
        app.state.warming = asyncio.create_task(asyncio.to_thread(_get_ready, context))
        workers = [asyncio.create_task(work_when_warm()) for _ in range(context.settings.workers)]
        yield
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    app = FastAPI(
        title="Patchwood",
        version=patchwood.__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from other hosts.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    problems.install(app)
    app.add_middleware(Limits, settings=context.settings)
    app.state.keys = Keys.required_by(context.settings)
    app.add_middleware(Guard, keys=app.state.keys)
    app.add_middleware(Respell)  # The last one added comes first.
    native: dict[str, Any] = {"responses": problems.RESPONSES, "dependencies": [Depends(BEARER)]}
    # Routes are tried in order, so those that classify come first. Other dialects have their own documents.
    app.include_router(classify.router, responses=problems.RESPONSES)
    for module in (predictions, inference):
        app.include_router(module.router, include_in_schema=False)
    for module in (models, datasets, jobs):
        app.include_router(module.router, **native)
    for module in (refusals, projects, images, iterations):
        app.include_router(module.router, include_in_schema=False)
    app.include_router(health.router, responses=problems.RESPONSES)
    web.install(app)
    return app


def _get_ready(context: Context) -> None:
    with ThreadPoolExecutor(1) as beside:
        kernels = beside.submit(warm_up_serving)
        with suppress(UnavailableError):
            context.models.refresh()
        kernels.result()
    gc.freeze()  # Or each full collection would go through all that numba imported, and hold up every request.
    repeat(context.models.refresh, context.store.catalogue.database.poll_seconds)
