"""The worker process. Jobs run here, so that one that crashes or is cancelled cannot hurt serving."""

import logging
import os
import signal
import sys
import threading
from typing import NoReturn

from patchwood.model.warm import warm_up
from patchwood.service.context import Context
from patchwood.service.training import JobRunner
from patchwood.settings import Settings

logger = logging.getLogger(__name__)

# On a shared machine, a waiting request gets the core before a job does.
_NICENESS = 10


def work(settings: Settings, *, supervised: bool) -> NoReturn:
    """Run jobs until a signal comes or, if `supervised`, until standard input closes with the parent."""
    os.nice(_NICENESS)
    context = Context.open(settings)
    runner = JobRunner(context)

    def stop(*_: object) -> NoReturn:
        # DBOS runs the interrupted job again at the next start, so there is nothing to wait for.
        try:
            runner.excuse_current_job()
        finally:
            os._exit(0)

    def stop_with_parent() -> None:
        sys.stdin.read()
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if supervised:
        threading.Thread(target=stop_with_parent, daemon=True).start()

    name = context.store.claim_worker_name()
    warm_up(context.pool)
    context.store.queue.consume(name, runner.run)
    logger.info("%s is taking jobs", name)
    while True:
        signal.pause()
