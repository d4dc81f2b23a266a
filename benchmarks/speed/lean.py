"""An HTTP client that costs so little that its times are the server's."""

import http.client
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx

# uvicorn closes a connection that has been idle for five.
_IDLE_SECONDS = 4
_BOUNDARY = "3f1c9a7be02d4d65a8c4"


class _Kept(threading.local):
    connection: http.client.HTTPConnection | None = None
    used = 0.0


class Lean:
    """Each thread keeps a connection alive."""

    def __init__(self, url: httpx.URL, clients: int = 4) -> None:
        self._url, self._kept, self._clients = url, _Kept(), ThreadPoolExecutor(clients)

    def send(self, method: str, path: str, body: bytes | None = None, kind: str = "application/octet-stream") -> bytes:
        kept = self._kept
        if kept.connection is None or time.monotonic() - kept.used > _IDLE_SECONDS:
            kept.connection = http.client.HTTPConnection(self._url.host, self._url.port)
        kept.connection.request(method, path, body, {"Content-Type": kind})
        response = kept.connection.getresponse()
        reply, kept.used = response.read(), time.monotonic()
        if response.status >= http.client.MULTIPLE_CHOICES:
            raise RuntimeError(f"{method} {path} gave {response.status}: {reply[:500]!r}")
        return reply

    def classify(self, model: str, picture: bytes) -> bytes:
        return self.send("POST", f"/v1/models/{model}/classify", picture)

    def classify_batch(self, model: str, pictures: Sequence[bytes]) -> bytes:
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'.encode()
        form = b"".join([*(head + picture + b"\r\n" for picture in pictures), f"--{_BOUNDARY}--\r\n".encode()])
        return self.send("POST", f"/v1/models/{model}/classify", form, f"multipart/form-data; boundary={_BOUNDARY}")

    def classify_at_once(self, model: str, pictures: Sequence[bytes]) -> list[bytes]:
        """One picture a request, from several clients."""
        return list(self._clients.map(partial(self.classify, model), pictures))
