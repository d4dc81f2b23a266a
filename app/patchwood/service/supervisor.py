"""The worker processes that `serve` keeps running."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import NoReturn

from patchwood.settings import Settings

logger = logging.getLogger(__name__)

_NICENESS = 10
_POLL_SECONDS, _RESTART_SECONDS, _STOP_SECONDS = 0.1, 1, 4


def give_way(pid: int) -> None:
    """Lower a worker's priority. On a shared machine, a waiting request then gets the core before a job does."""
    os.setpriority(os.PRIO_PROCESS, pid, max(_NICENESS, os.getpriority(os.PRIO_PROCESS, pid)))


async def keep_worker(settings: Settings) -> NoReturn:
    """Run a worker, and another whenever it dies, until this task is cancelled."""
    command = [sys.executable, "-P", "-m", "patchwood", "worker", "--supervised"]
    while True:
        # The pipe closes however this process ends, and that stops the worker. Its own group keeps Ctrl-C from it.
        # In a session of its own, Linux would give it half the cores whatever its priority.
        with Popen(command, stdin=PIPE, env=os.environ | settings.environment(), process_group=0) as worker:
            try:
                give_way(worker.pid)  # Its imports would slow the first requests.
                await _end_of(worker)
            finally:
                worker.terminate()
                with suppress(TimeoutError):
                    await asyncio.wait_for(_end_of(worker), _STOP_SECONDS)
                worker.kill()
        logger.warning("a worker ended with status %s; starting another", worker.returncode)
        await asyncio.sleep(_RESTART_SECONDS)


async def _end_of(worker: Popen[bytes]) -> None:
    while worker.poll() is None:
        await asyncio.sleep(_POLL_SECONDS)
