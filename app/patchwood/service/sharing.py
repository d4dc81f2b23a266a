"""Spread a job's feature extraction over the idle workers.

The job's own worker describes pictures from the front, and offers those at the back as tasks. Their results fill its
cache. It never waits for one, so a helper that is slow, dead or absent costs nothing.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any
from uuid import UUID

import numpy as np
import safetensors.numpy
from pydantic import BaseModel

from patchwood.errors import PatchwoodError
from patchwood.features.extractors import Dinov2, Extractor, extractor_from
from patchwood.model.examples import Example, Examples
from patchwood.model.scorer import Training
from patchwood.model.train import fill_cache
from patchwood.service.context import Context
from patchwood.service.fetching import fetched, read_picture
from patchwood.service.job_run import JobRun
from patchwood.service.weights import kept_network
from patchwood.store.blobs import digest_of
from patchwood.store.collector import deleting, discard
from patchwood.store.folder import Store
from patchwood.store.queue import Task

logger = logging.getLogger(__name__)

_TASK_PICTURES, _FEWEST_PICTURES, _MOST_OFFERED = 16, 96, 32
_WAIT_SECONDS = 0.5
# Tasks that shared the cores would end together, and leave them idle until the next ones come.
_COMPUTING = threading.Lock()


class _Order(BaseModel):
    job: UUID
    run: UUID
    extractors: list[tuple[str, dict[str, Any]]]
    digests: list[str]


def describe_together(store: Store, run: JobRun, extractors: Sequence[Extractor], training: Training) -> None:
    """Fill the examples' cache. Only a network's descriptors cost more to compute than to send."""

    def is_new(example: Example) -> bool:
        return not all(example.key_for(extractor) in store.descriptors for extractor in extractors)

    new = list(filter(is_new, training.examples))
    if len(new) < _FEWEST_PICTURES or not any(isinstance(own, Dinov2) for own in extractors):
        deque(training.during(0, 0.1).progress.track(fetched(store, new), len(new)), maxlen=0)
        fill_cache(extractors, training.during(0.1, 1))
        return
    with closing(_Offers(store, run, extractors)) as offers:
        at_hand = fetched(store, offers.in_turn(new), is_new)
        described = training.pool.stream(lambda example: example.describe_all(extractors), at_hand)
        deque(training.progress.track(described, len(new)), maxlen=0)


def describe_for_another(context: Context, is_busy: Callable[[], bool], task: Task) -> str | None:
    """Return the digest of a blob with the descriptors, if they are still wanted and can be had."""
    order, store = _Order(**task), context.store
    run = JobRun(store.catalogue, order.job, order.run)
    while is_busy() and run.is_wanted():
        time.sleep(_WAIT_SECONDS)
    cache: dict[str, bytes] = {}
    try:
        if not run.is_wanted() or (network := kept_network(store)) is None:
            return None
        extractors = [extractor_from(name, settings, network) for name, settings in order.extractors]
        wanted = (Example(digest, "", partial(read_picture, store, digest), cache=cache) for digest in order.digests)
        examples = list(fetched(store, wanted))
        with _COMPUTING:
            asked = time.monotonic()
            for _ in context.pool.stream(lambda example: example.describe_all(extractors), examples):
                if time.monotonic() > asked + _WAIT_SECONDS:
                    if not run.is_wanted():
                        return None
                    asked = time.monotonic()
        bundle = safetensors.numpy.save({key: np.frombuffer(data, np.uint8) for key, data in cache.items()})
        store.blobs.put(digest := digest_of(bundle), bundle)  # No row will name it, and it may be lost.
    except PatchwoodError as error:
        logger.warning("a task of job %s is left to its own worker: %s", order.job, error)
        return None
    return digest


class _Offers:
    def __init__(self, store: Store, run: JobRun, extractors: Sequence[Extractor]) -> None:
        self._store, self._run = store, run
        self._extractors = [(extractor.name, extractor.model_dump()) for extractor in extractors]
        self._open: dict[str, Examples] = {}
        self._used: list[str] = []

    def in_turn(self, examples: Examples) -> Iterator[Example]:
        """Yield each example: when a helper has described it, or else when it is this worker's to do."""
        own = deque(examples[start : start + _TASK_PICTURES] for start in range(0, len(examples), _TASK_PICTURES))
        while own or self._open:
            if not own:
                task_id, share = self._open.popitem()  # The last one offered is the least likely to have begun.
                own.append(share)
                self._withdraw([task_id])
            yield from own.popleft()
            self._offer([own.pop() for _ in range(min(len(own), _MOST_OFFERED - len(self._open)))])
            yield from self._gather()

    def close(self) -> None:
        self._withdraw(list(self._open))
        with suppress(PatchwoodError), deleting(self._store) as session:
            discard(session, self._used)

    def _offer(self, shares: list[Examples]) -> None:
        tasks = {}
        for share in shares:
            digests = [example.digest for example in share]
            order = _Order(job=self._run.job_id, run=self._run.id, extractors=self._extractors, digests=digests)
            task_id = f"{order.run}-{digests[0]}"
            self._open[task_id], tasks[task_id] = share, order.model_dump(mode="json")
        if tasks:
            with suppress(PatchwoodError):
                self._store.queue.offer(tasks)

    def _gather(self) -> list[Example]:
        done: list[Example] = []
        with suppress(PatchwoodError):
            for task_id, bundle in self._store.queue.results(self._open).items() if self._open else ():
                done += (share := self._open.pop(task_id))
                if bundle:
                    for key, array in safetensors.numpy.load(self._store.blobs.get(bundle)).items():
                        share[0].cache[key] = array.tobytes()
                    self._used.append(bundle)
        return done

    def _withdraw(self, task_ids: list[str]) -> None:
        with suppress(PatchwoodError):
            self._store.queue.withdraw(task_ids)
