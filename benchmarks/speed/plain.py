"""What one might write instead: the probe behind a plain FastAPI app. It also shows what HTTP alone costs."""

import pickle
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated

import httpx
import uvicorn
from fastapi import Body, FastAPI, Request, Response
from threadpoolctl import threadpool_limits

from benchmarks.probe import Probe

app = FastAPI()
_probes: dict[str, Probe] = {}


@app.post("/v1/models/{name}/classify")
def classify(name: str, picture: Annotated[bytes, Body()]) -> dict[str, list[dict[str, str]]]:
    """Requests run side by side on threads, one core each, which is the quickest way to use all cores."""
    return {"results": [{"label": _probes[name].predict(picture)}]}


@app.get("/bytes/{count}")
async def give(count: int) -> Response:
    return Response(_zeros(count))


@app.post("/bytes")
async def take(request: Request) -> None:
    async for _ in request.stream():
        pass


@cache
def _zeros(count: int) -> bytes:
    return bytes(count)


@contextmanager
def plain_server(probes: dict[str, Probe]) -> Iterator[httpx.URL]:
    """The socket is open from the start, so a request simply waits until the app is there."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, number = httpx.URL(f"http://127.0.0.1:{listener.getsockname()[1]}"), listener.fileno()
        command = [sys.executable, "-m", __name__, str(number)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[number])
    with process:
        try:
            assert process.stdin
            pickle.dump(probes, process.stdin)
            process.stdin.close()
            yield url
        finally:
            process.terminate()


if __name__ == "__main__":
    _probes |= pickle.load(sys.stdin.buffer)
    threadpool_limits(1)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([socket.socket(fileno=int(sys.argv[1]))])
