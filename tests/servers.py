"""Postgres and SeaweedFS on loopback. Their programs must be on the PATH."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import psycopg
from obstore.store import S3Store

from tests.processes import is_alive

_HOST = "127.0.0.1"
_BUCKET = "pictures"
# Postgres refuses to run as root.
_UNPRIVILEGED: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}


class Daemon:
    def __init__(self, command: list[str], folder: Path, check: Callable[[], object], **options: Any) -> None:
        self._command, self._folder, self._check, self._options = command, folder, check, options
        self._log = folder / f"{Path(command[0]).name}.log"

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = psutil.Popen(self._command, cwd=self._folder, stdout=log, stderr=log, **self._options)

    def wait(self) -> None:
        deadline = time.monotonic() + 90
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(Exception):
                self._check()
                return
            time.sleep(0.1)
        raise RuntimeError(f"{self._command[0]} did not start:\n{self._log.read_text()[-3000:]}")

    def kill(self) -> None:
        family = self._signal(signal.SIGKILL)
        self._process.wait()
        while any(map(is_alive, family)):
            time.sleep(0.02)

    @contextmanager
    def crashed(self) -> Iterator[None]:
        self.kill()
        try:
            yield
        finally:
            self.start()
            self.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open and get no answer, as when a network goes."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def _signal(self, number: int) -> list[psutil.Process]:
        self._process.suspend()  # So that it starts no child meanwhile.
        family = [*self._process.children(recursive=True), self._process]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        return family


class Servers:
    def __init__(self, folder: Path) -> None:
        database_port, *ports = _free_ports(9)
        self._database = f"postgresql://patchwood@{_HOST}:{database_port}"
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{_HOST}:{ports[0]}",
            "AWS_ACCESS_KEY_ID": "patchwood",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        }
        self.postgres = self._postgres(folder, database_port)
        self.s3 = self._seaweed(folder, ports)

    def new_store(self) -> dict[str, str]:
        """The settings of an empty one."""
        name = f"store_{secrets.token_hex(4)}"
        self._execute(f"CREATE DATABASE {name}")
        return {"database_url": f"{self._database}/{name}", "blob_url": f"s3://{_BUCKET}/{name}"}

    def _execute(self, statement: str) -> None:
        with psycopg.connect(f"{self._database}/postgres", autocommit=True) as connection:
            connection.execute(statement)

    def _postgres(self, folder: Path, port: int) -> Daemon:
        create = [_program("initdb"), "--pgdata=postgres", "--username=patchwood", "--encoding=UTF8", "--no-sync"]
        subprocess.run([*create, "--locale=C"], cwd=folder, check=True, capture_output=True, **_UNPRIVILEGED)
        command = [_program("postgres"), "-D", "postgres", "-h", _HOST, "-p", str(port), "-k", ""]
        return Daemon(command, folder, lambda: self._execute("SELECT 1"), **_UNPRIVILEGED)

    def _seaweed(self, folder: Path, ports: list[int]) -> Daemon:
        keys = {"accessKey": "patchwood", "secretKey": self.environment["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "patchwood", "credentials": [keys], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        (folder / "seaweed").mkdir()
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        command = [_program("weed"), "server", "-s3", "-s3.config=s3.json", "-dir=seaweed", f"-ip={_HOST}"]
        command += [f"-ip.bind={_HOST}", "-master.telemetry=false", "-s3.port.iceberg=0", "-volume.max=100"]
        command += ["-master.volumeSizeLimitMB=10000", "-master.raftHashicorp"]
        command += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]

        def check() -> None:
            bucket = S3Store(_BUCKET, client_options={"allow_http": True}, retry_config={"max_retries": 0})
            bucket.put("check", secrets.token_bytes(10_000))  # An administrator's first write makes the bucket.

        return Daemon(command, folder, check, env=os.environ | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"})


@contextmanager
def running_servers() -> Iterator[Servers]:
    """Meanwhile this process and its children have the bucket's `AWS_*` variables, and no others."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        if _UNPRIVILEGED:
            shutil.chown(folder, **_UNPRIVILEGED)
        servers = Servers(folder)
        others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        stack.enter_context(patch.dict(os.environ, others | servers.environment, clear=True))
        for daemon in (servers.s3, servers.postgres):
            daemon.start()
            stack.callback(daemon.kill)
        servers.s3.wait()
        servers.postgres.wait()
        yield servers


def _program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise RuntimeError(f"`{name}` is not on the PATH; docs/architecture.md says how to install it")
    return path


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((_HOST, 0))).getsockname()[1] for _ in range(count)]
