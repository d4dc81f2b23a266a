"""What the sections share. Each thing is made when it is first asked for."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import joblib

import patchwood
from benchmarks.common import Classes, read_classes, split
from benchmarks.served import fresh_server, run_job, upload
from benchmarks.speed.floors import keep
from benchmarks.speed.lean import Lean
from benchmarks.speed.plain import plain_server
from patchwood.compute import ComputePool
from patchwood.demo.local_server import LocalServer
from patchwood.features import hub
from patchwood.model.examples import Example
from patchwood.naming import Method

METHODS: tuple[Method, ...] = ("forest", "auto")
# Training pictures a class, for the shared models of the scenes.
_TRAINING = {"forest": 100, "auto": 10, "subcategory": 10}
_TEST = 20
_QUICK_CLASSES = 3


@dataclass(frozen=True)
class Trained:
    """A model of the scenes. On the shared server, it and its dataset have the name of its method."""

    examples: list[Example]
    file: Path
    local: patchwood.LocalModel


class Bench(ExitStack):
    def __init__(self, data: Path, *, quick: bool) -> None:
        super().__init__()
        self._data, self._quick = data, quick
        self._scratch = self.enter_context(TemporaryDirectory())
        self.pool = ComputePool(joblib.cpu_count())
        self.classes, self.trained = cache(self._read), cache(self._train)

    def count(self, wanted: int) -> int:
        """Of pictures or classes."""
        return max(2, wanted // 30) if self._quick else wanted

    def rounds(self, wanted: int) -> int:
        return 1 if self._quick else wanted

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self._scratch))

    def scenes(self, each: int, classes: int | None = None) -> list[Example]:
        """To train on."""
        return [e for own in list(self._scenes.values())[:classes] for e in own[_TEST:][: self.count(each)]]

    def test_scenes(self, count: int) -> list[Example]:
        """Others, from each class in turn."""
        return [own[i] for i in range(_TEST) for own in self._scenes.values()][: self.count(count)]

    def files(self, count: int) -> list[bytes]:
        return [example.read() for example in self.test_scenes(count)]

    @contextmanager
    def new_server(self, method: Method = "auto", **settings: Any) -> Iterator[LocalServer]:
        """Its worker has already run a job of that method."""
        with fresh_server(self.scenes(1), method, weights=hub.download().parent, **settings) as server:
            yield server

    @cached_property
    def server(self) -> LocalServer:
        return self.enter_context(self.new_server())

    @cached_property
    def lean(self) -> Lean:
        return Lean(self.server.client.base_url, clients=2 * self.pool.threads)

    @cached_property
    def client(self) -> patchwood.Client:
        return self.enter_context(self.server.connect())

    @cached_property
    def plain(self) -> Lean:
        plain = Lean(self.enter_context(plain_server({})))
        plain.send("POST", "/bytes")  # It waits for the app to start.
        return plain

    def deliver(self, data: bytes) -> None:
        """The floor of storing anything through a server."""
        self.plain.send("POST", "/bytes", data)
        keep(data, Path(self._scratch))

    def command(self, *arguments: str | Path) -> None:
        """Run the command line against the shared server."""
        variables = os.environ | {"PATCHWOOD_URL": str(self.server.client.base_url)}
        done = subprocess.run([sys.executable, "-m", "patchwood", *arguments], env=variables, capture_output=True)
        if done.returncode:
            raise RuntimeError(done.stderr.decode())

    @cached_property
    def _scenes(self) -> Classes:
        classes = self.classes("scenes15")
        return {label: split({label: own}, len(own), 0, seed=0)[0] for label, own in classes.items()}

    def _read(self, name: str) -> Classes:
        return dict(list(read_classes(self._data / name).items())[: _QUICK_CLASSES if self._quick else None])

    def _train(self, method: Method) -> Trained:
        examples, file = self.scenes(_TRAINING[method]), self.folder() / f"{method}.patchwood"
        upload(self.server.client, method, examples)
        run_job(self.server, method, method=method)
        self.client.export_model(method, file)
        return Trained(examples, file, patchwood.load(file))
