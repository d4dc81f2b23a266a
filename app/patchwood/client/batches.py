"""Any number of pictures to classify, a batch at a time, with one result for each."""

from collections.abc import Callable, Iterable, Iterator

from patchwood.client.replies import Answer, Refusal
from patchwood.client.sources import Source, each_picture, file_of, name_of, unreadable
from patchwood.errors import InvalidInputError
from patchwood.pictures.files import File

Result = Answer | Refusal
ClassifyBatch = Callable[[list[File]], list[Result]]

_BATCH_FILES = 64
_BATCH_BYTES = 32 * 1024**2


def classify_all(classify: ClassifyBatch, pictures: Source | Iterable[Source]) -> Iterator[Result]:
    for batch in _batches(map(_open, each_picture(pictures))):
        files = [entry for entry in batch if isinstance(entry, File)]
        results = iter(classify(files) if files else ())
        yield from (next(results) if isinstance(entry, File) else entry for entry in batch)


def classify_one(classify: ClassifyBatch, picture: Source) -> Answer:
    entry = _open(picture)
    result = classify([entry])[0] if isinstance(entry, File) else entry
    if isinstance(result, Refusal):
        raise InvalidInputError(f"{result.file}: {result.error}")
    return result


def _open(source: Source) -> File | Refusal:
    try:
        return file_of(source)
    except OSError as error:
        return Refusal(file=name_of(source), error=unreadable(error))


def _batches(entries: Iterable[File | Refusal]) -> Iterator[list[File | Refusal]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += entry.size if isinstance(entry, File) else 0
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
