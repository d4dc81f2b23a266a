"""How the time grows from a dataset to one that is ten times as large."""

from collections.abc import Iterator
from uuid import uuid4

from benchmarks.served import peak_mb, run_job, upload
from benchmarks.speed.bench import Bench
from benchmarks.speed.lean import Lean
from benchmarks.speed.pictures import generated, unseen
from benchmarks.speed.results import Row
from benchmarks.speed.timing import Side, over, take_turns, timed
from patchwood.demo.local_server import LocalServer
from patchwood.naming import Method

TENFOLD = 11
_MOST_MB = 2000

Shape = tuple[int, int]  # Classes, and pictures in each.


def grow(bench: Bench, server: LocalServer, method: Method, small: Shape, large: Shape, rounds: int) -> Iterator[Row]:
    """Every round trains on files of its own, so that it finds nothing cached."""
    sources, rounds, run = bench.classes("scenes15"), bench.rounds(rounds), uuid4().hex
    few, many = (f"{classes * each:,} pictures in {classes} classes" for classes, each in (small, large))
    sets = {few: generated(sources, *small), many: generated(sources, *large)}
    names = {size: [f"{run}-{len(own)}-{number}" for number in range(rounds)] for size, own in sets.items()}
    lean, files, peaks = Lean(server.client.base_url), bench.files(10), []

    def uploading(size: str) -> Side:
        return lambda number: 1000 * upload(server.client, names[size][number], unseen(sets[size]))

    def training(size: str) -> Side:
        def side(number: int) -> float:
            job = run_job(server, names[size][number], method=method)
            peaks.append(job.worker_peak_mb)
            return 1000 * job.seconds

        return side

    def classifying(size: str) -> Side:
        return over(files, lambda file: lean.classify(names[size][0], file))

    with server.connect() as client:

        def listing(size: str) -> Side:
            return timed(lambda: list(client.pictures(names[size][0])))

        def reporting(size: str) -> Side:
            return timed(client.report, names[size][0])

        works = {"Upload": uploading, "List": listing, "Train": training, "Classify": classifying, "Report": reporting}
        for work, side_for in works.items():
            repeatable = side_for not in (uploading, training)
            sides = {size: side_for(size) for size in sets}
            times = take_turns(sides, bench.rounds(3) if repeatable else rounds, warm=repeatable)
            yield Row(f"{work}, `{method}`, {many}", times[many], few, times[few], TENFOLD)
        notes = {"server's MB": peak_mb(server.process.pid), "file's MB": client.version(names[many][0]).size / 1e6}
    yield Row(f"Worker's peak, `{method}`, {many}", max(peaks), "the budget", _MOST_MB, 1, "MB", notes)


def grow_large(bench: Bench, method: Method) -> Iterator[Row]:
    classes, each = len(bench.classes("scenes15")), bench.count(100)
    with bench.new_server(method) as server:
        yield from grow(bench, server, method, (classes, each), (classes, 10 * each), rounds=1)
