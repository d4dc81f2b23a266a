"""The worker process. Jobs run here, so that one that crashes or is cancelled cannot hurt serving."""

import logging
import os
import signal
import sys
import threading
import time
from functools import partial
from typing import NoReturn

from patchwood.model.warm import warm_up
from patchwood.service.context import Context
from patchwood.service.sharing import describe_for_another
from patchwood.service.supervisor import give_way
from patchwood.service.training import JobRunner
from patchwood.service.upkeep import clear_leftovers, repeat, tidy
from patchwood.settings import Settings
from patchwood.store.presence import Presence

logger = logging.getLogger(__name__)

_PRESENCE_SECONDS, _TIDY_SECONDS, _SWEEP_SECONDS = 1, 300, 6 * 3600
_WATCH_SECONDS, _WIND_DOWN_SECONDS = 0.2, 1.4
_STOP_SECONDS = 3


def work(settings: Settings, *, supervised: bool) -> NoReturn:
    """Run jobs until a signal comes or, if `supervised`, until standard input closes with the parent."""
    runner: JobRunner | None = None

    def stop(*_: object) -> NoReturn:
        # Another worker runs the interrupted job again, so there is nothing to wait for.
        threading.Timer(_STOP_SECONDS, os._exit, [0]).start()
        try:
            if runner and (run := runner.current):
                run.excuse()
        finally:
            os._exit(0)

    def stop_with_parent() -> None:
        sys.stdin.read()
        stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    if supervised:
        threading.Thread(target=stop_with_parent, daemon=True).start()
    give_way(os.getpid())

    context = Context.open(settings)
    runner = JobRunner(context)
    _take_work(context, runner)
    _watch(runner)


def _take_work(context: Context, runner: JobRunner) -> None:
    presence = Presence(context.store)
    presence.keep()
    repeat(presence.keep, _PRESENCE_SECONDS)
    repeat(presence.rescue_jobs, _PRESENCE_SECONDS)
    warm_up(context.pool)
    help_out = partial(describe_for_another, context, lambda: runner.current is not None)
    context.store.queue.consume(presence.name, runner.run, help_out)
    logger.info("%s is taking jobs", presence.name)
    repeat(lambda: None if runner.current else tidy(context), _TIDY_SECONDS)
    repeat(partial(clear_leftovers, context), _SWEEP_SECONDS, first_after=_TIDY_SECONDS)


def _watch(runner: JobRunner) -> NoReturn:
    """A cancelled job stops at its next report of progress. If that is slow to come, only a new process stops it."""
    last_wanted = time.monotonic()
    while True:
        time.sleep(_WATCH_SECONDS)
        if (run := runner.current) is None or run.is_wanted():
            last_wanted = time.monotonic()
        elif time.monotonic() > last_wanted + _WIND_DOWN_SECONDS:
            logger.info("starting afresh, to stop job %s", run.job_id)
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
