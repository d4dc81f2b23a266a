"""The worker processes that `serve` keeps running."""

import asyncio
import logging
import os
import sys
from asyncio.subprocess import PIPE
from typing import NoReturn

from patchwood.settings import Settings

logger = logging.getLogger(__name__)

_RESTART_SECONDS, _STOP_SECONDS = 1, 4


async def keep_worker(settings: Settings) -> NoReturn:
    """Run a worker, and another whenever it dies, until this task is cancelled."""
    while True:
        # The pipe closes however this process ends, and that stops the worker.
        worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "patchwood", "worker", "--supervised"),
            stdin=PIPE,
            env=os.environ | settings.environment(),
            start_new_session=True,
        )
        try:
            await worker.wait()
        finally:
            if worker.returncode is None:
                worker.terminate()
                last_resort = asyncio.get_running_loop().call_later(_STOP_SECONDS, worker.kill)
                await worker.wait()
                last_resort.cancel()
        logger.warning("a worker ended with status %s; starting another", worker.returncode)
        await asyncio.sleep(_RESTART_SECONDS)
