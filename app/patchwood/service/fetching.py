"""A job's pictures from a bucket, which is slow to answer but answers many requests at once."""

from collections.abc import Callable, Iterable, Iterator

from patchwood.compute import ComputePool
from patchwood.model.examples import Example
from patchwood.service.job_run import patiently
from patchwood.store.folder import Store

_AT_ONCE = 6


def read_picture(store: Store, digest: str) -> bytes:
    """Training reads a picture several times, so one from a bucket is cached."""
    if not store.blobs.files.is_remote:
        return store.blobs.get(digest)
    if (data := store.descriptors.get(key := f"{digest}-file")) is None:
        store.descriptors[key] = data = patiently(store.blobs.get, digest)
    return data


def fetched(
    store: Store, examples: Iterable[Example], is_needed: Callable[[Example], bool] = lambda _: True
) -> Iterator[Example]:
    """Yield each once its picture is on this machine, so that no core waits for it."""

    def fetch(example: Example) -> Example:
        if is_needed(example):
            read_picture(store, example.digest)
        return example

    if store.blobs.files.is_remote:
        with ComputePool(_AT_ONCE) as threads:
            yield from threads.stream(fetch, examples)
    else:
        yield from examples
