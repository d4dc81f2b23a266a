"""`patchwood serve` as a child process, for the demo, the tests and the benchmarks."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from patchwood.client import Client
from patchwood.errors import UnavailableError
from patchwood.service.keys import Keys
from patchwood.settings import Settings

_HOST = "127.0.0.1"
_PATIENCE_SECONDS = 600


class LocalServer(NamedTuple):
    client: httpx.Client
    process: subprocess.Popen[bytes]

    def connect(self) -> Client:
        """A typed client with the same key."""
        return Client(str(self.client.base_url), self.client.headers.get("Authorization", "").removeprefix("Bearer "))


@contextmanager
def local_server(store: Path, **settings: Any) -> Iterator[LocalServer]:
    """Yield a ready server on a free loopback port, and a client that has its key. It logs to `server.log`."""
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    chosen = Settings(**{"host": _HOST, "port": port, "store": store} | settings)
    variables = chosen.environment()
    command = [sys.executable, "-P", "-m", "patchwood", "serve"]
    log = store / "server.log"
    store.mkdir(parents=True, exist_ok=True)
    with (
        log.open("ab") as output,
        subprocess.Popen(command, env=os.environ | variables, stdout=output, stderr=output) as process,
        httpx.Client(base_url=f"http://{_HOST}:{port}", timeout=_PATIENCE_SECONDS, trust_env=False) as client,
    ):
        try:
            if keys := Keys.required_by(chosen):
                client.headers["Authorization"] = f"Bearer {keys.full()}"
            if not _becomes_ready(client, process):
                raise UnavailableError(f"the server did not start:\n{log.read_text()}")
            yield LocalServer(client, process)
        finally:
            process.terminate()


def _becomes_ready(client: httpx.Client, process: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if (status := client.get("/readyz").status_code) != httpx.codes.SERVICE_UNAVAILABLE:
                return status == httpx.codes.OK
        time.sleep(0.05)
    return False
