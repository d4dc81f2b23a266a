"""Uploads of small and large pictures, against sending, hashing, decoding and writing them."""

from collections import deque
from collections.abc import Callable, Iterator
from uuid import uuid4

from benchmarks.common import in_memory
from benchmarks.served import zipped
from benchmarks.speed.bench import Bench
from benchmarks.speed.dialects import AzureProject
from benchmarks.speed.pictures import PHOTO, THUMBNAIL, reduced_decode, resized, unseen, write
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import Side, milliseconds, take_turns
from patchwood.model.examples import Example

_FLOOR = "sending, hashing, decoding and writing"


def measure(bench: Bench) -> Iterator[Row]:
    def http(examples: list[Example]) -> float:
        return milliseconds(bench.lean.send, "POST", f"/v1/datasets/{uuid4().hex}/images", zipped(examples))

    def client(examples: list[Example]) -> float:
        return milliseconds(bench.client.upload, uuid4().hex, write(examples, bench.folder()))

    def azure(examples: list[Example]) -> float:
        return milliseconds(AzureProject(bench.server.client.base_url, uuid4().hex).upload, examples)

    def floor(examples: list[Example]) -> float:
        decoding = bench.pool.stream(reduced_decode, [example.read() for example in examples])
        return milliseconds(bench.deliver, zipped(examples)) + milliseconds(deque, decoding)

    def side(send: Callable[[list[Example]], float], examples: list[Example]) -> Side:
        return lambda _: send(unseen(examples))

    def scaled(examples: list[Example], size: tuple[int, int]) -> list[Example]:
        return [in_memory(example.label, resized(example.read(), size)) for example in examples]

    bench.deliver(b"")  # This starts the plain app.
    interfaces = {"HTTP": http, "`Client`": client, "Azure SDK": azure, _FLOOR: floor}
    for kind, examples in (
        ("scenes", bench.scenes(15, classes=2)),
        ("scenes", bench.scenes(100)),
        ("thumbnails", scaled(bench.scenes(20), THUMBNAIL)),
        ("photos", scaled(bench.test_scenes(6), PHOTO)),
    ):
        # One scene is in two classes, and would fail its batch.
        examples = list({example.digest: example for example in examples}.values())
        sides = {name: side(send, examples) for name, send in interfaces.items()}
        yield from beside(f"Upload {len(examples):,} {kind}", take_turns(sides, bench.rounds(3), warm=False), _FLOOR)
