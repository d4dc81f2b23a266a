"""Data sets as folders of class folders, seeded splits, and the results' files."""

import argparse
import json
import os
import platform
import time
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from patchwood.compute import ComputePool
from patchwood.features import hub
from patchwood.features.network import Network
from patchwood.model.examples import Cache, Example
from patchwood.model.model import Model, Prediction
from patchwood.model.progress import Progress
from patchwood.model.train import train
from patchwood.naming import Method
from patchwood.store.blobs import digest_of

RESULTS = Path(__file__).parent / "results"
PLOTS = Path(__file__).parent.parent / "docs" / "plots"

DEVELOPMENT_PICTURES = 40

Classes = dict[str, list[Example]]


def arguments(description: str | None, folder: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help=folder)
    return parser


def in_memory(label: str, data: bytes, cache: Cache | None = None) -> Example:
    return Example(digest_of(data), label, lambda: data, cache={} if cache is None else cache)


def read_classes(folder: Path, cache: Cache | None = None) -> Classes:
    return {
        own.name: [in_memory(own.name, file.read_bytes(), cache) for file in sorted(own.iterdir())]
        for own in sorted(folder.iterdir())
        if own.is_dir()
    }


def split(classes: Classes, size: int, test: int, seed: int) -> tuple[list[Example], list[Example]]:
    """Draw so many training pictures from each class, and up to so many others to test on."""
    random = np.random.default_rng([seed, size])
    shuffled = [[own[i] for i in random.permutation(len(own))] for own in classes.values()]
    return [e for own in shuffled for e in own[:size]], [e for own in shuffled for e in own[size : size + test]]


def split_off_unseen(classes: Classes, size: int, test: int, seed: int) -> tuple[list[Example], list[Example]]:
    """Likewise, but test on none of the pictures on which `auto` was developed: each class's first by digest."""
    random = np.random.default_rng([seed, size])
    training, tested = [], []
    for own in classes.values():
        own = sorted(own, key=lambda example: example.digest)
        chosen = DEVELOPMENT_PICTURES + random.permutation(len(own) - DEVELOPMENT_PICTURES)[:test]
        tested += [own[i] for i in chosen]
        training += [own[i] for i in random.permutation(np.setdiff1d(range(len(own)), chosen))[:size]]
    return training, tested


@cache
def network() -> Network:
    return hub.read_network(hub.download())


def fit(examples: list[Example], pool: ComputePool, seed: int = 0, method: Method = "forest", **params: Any) -> Model:
    """Train as a job does."""
    return train(examples, method, params, seed, pool, Progress(), network)


def predict(model: Model, examples: list[Example], pool: ComputePool) -> list[Prediction]:
    """As `Model.predict` does, but through the examples' cached descriptors."""
    return list(pool.stream(lambda example: model.answer(example.describe), examples))


def percent_right(labels: Iterable[str], examples: list[Example]) -> float:
    return 100 * float(np.mean([label == example.label for label, example in zip(labels, examples, strict=True)]))


def milliseconds_each(function: Callable[[Any], object], inputs: list[Any]) -> float:
    start = time.perf_counter()
    for item in inputs:
        function(item)
    return 1000 * (time.perf_counter() - start) / len(inputs)


def compare(ours: Any, peer: Any, inputs: list[Any]) -> dict[str, float]:
    """The two take turns, so that a change in the machine's speed meets both. Each keeps its median round."""
    rounds = [(milliseconds_each(ours, inputs), milliseconds_each(peer, inputs)) for _ in range(3)]
    our_ms, peer_ms = np.median(rounds, axis=0).tolist()
    return {"ms": round(our_ms, 2), "peer_ms": round(peer_ms, 2), "ratio": round(peer_ms / our_ms, 1)}


def save(name: str, figures: dict[str, Any]) -> None:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    cpu = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    RESULTS.mkdir(exist_ok=True)
    entries = {"cpu": cpu, "cores": os.cpu_count(), **figures}.items()
    text = "{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries) + "\n}\n"
    (RESULTS / f"{name}.json").write_text(text)
    print(text)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """In Markdown, for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
