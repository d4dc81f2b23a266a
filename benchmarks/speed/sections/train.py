"""From files to a model, and to another after adding a few, through every interface that trains."""

from collections.abc import Callable, Iterator
from uuid import uuid4

from benchmarks.common import fit, network, split
from benchmarks.served import run_job, upload
from benchmarks.speed.bench import Bench
from benchmarks.speed.dialects import AzureProject
from benchmarks.speed.pictures import unseen, write
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import Side, milliseconds, take_turns, timed
from patchwood.model.examples import Example
from patchwood.model.warm import warm_up

_LOCAL = "in-process"

# It adds pictures to the dataset of that name, and trains on all that it then has.
Trainer = Callable[[str, list[Example]], object]


def measure(bench: Bench) -> Iterator[Row]:
    yield from _interfaces(bench)
    yield from _subcategory(bench)


def _interfaces(bench: Bench) -> Iterator[Row]:
    server, folder, rounds = bench.server, bench.folder(), bench.rounds(3)
    held: dict[str, list[Example]] = {}

    def local(name: str, examples: list[Example]) -> None:
        held[name] = held.get(name, []) + examples
        fit(held[name], bench.pool, method="auto")

    def http(name: str, examples: list[Example]) -> None:
        upload(server.client, name, examples)
        run_job(server, name)

    def client(name: str, examples: list[Example]) -> None:
        bench.client.upload(name, write(examples, bench.folder()))
        bench.client.train(name)

    def command(name: str, examples: list[Example]) -> None:
        bench.command("train", write(examples, folder / name))

    def azure(name: str, examples: list[Example]) -> None:
        project = AzureProject(server.client.base_url, name)
        project.upload(examples)
        project.train()

    trainers: dict[str, Trainer] = {_LOCAL: local, "HTTP": http, "`Client`": client, "CLI": command, "Azure SDK": azure}
    names = {interface: [uuid4().hex for _ in range(rounds)] for interface in trainers}

    def side(interface: str, examples: list[Example]) -> Side:
        return lambda number: milliseconds(trainers[interface], names[interface][number], unseen(examples))

    # The worker has done these too.
    network()
    warm_up(bench.pool)
    first, added = bench.scenes(15, classes=2), bench.test_scenes(2)
    for work, examples in {f"Upload {len(first)} and train": first, f"Add {len(added)} and retrain": added}.items():
        times = take_turns({interface: side(interface, examples) for interface in trainers}, rounds, warm=False)
        yield from beside(f"{work}, `auto`", times, _LOCAL)


def _subcategory(bench: Bench) -> Iterator[Row]:
    """Its paper's size of problem: one class against another."""
    examples, test = split(dict(list(bench.classes("caltech").items())[:2]), bench.count(70), bench.count(15), seed=0)
    upload(bench.server.client, "objects", examples)
    models = {f"`{method}`": method for method in ("subcategory", "forest")}
    sides = {
        name: timed(run_job, bench.server, "objects", model=f"objects-{method}", method=method)
        for name, method in models.items()
    }
    yield from beside(f"Train on {len(examples)} objects", take_turns(sides, 1), "`forest`")
    files = [example.read() for example in test]
    sides = {name: timed(bench.lean.classify_batch, f"objects-{method}", files) for name, method in models.items()}
    yield from beside(f"Classify {len(files)} objects", take_turns(sides, bench.rounds(3)), "`forest`")
