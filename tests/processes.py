import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from patchwood.demo.local_server import LocalServer
from patchwood.settings import Settings


def is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def workers(server: LocalServer) -> list[psutil.Process]:
    return [child for child in psutil.Process(server.process.pid).children() if is_alive(child)]


@contextmanager
def running_worker(store: Path, **settings: Any) -> Iterator[psutil.Process]:
    """`patchwood worker`, once it takes jobs. It logs to `worker.log`."""
    store.mkdir(parents=True, exist_ok=True)
    log, variables = store / "worker.log", os.environ | Settings(store=store, **settings).environment()
    with log.open("wb") as output:
        process = psutil.Popen([sys.executable, "-m", "patchwood", "worker"], env=variables, stderr=output)
    try:
        while "is taking jobs" not in log.read_text():
            if process.poll() is not None:
                raise subprocess.CalledProcessError(process.returncode, log.read_text())
            time.sleep(0.05)
        yield process
    finally:
        if process.poll() is None:
            process.kill()
            process.wait()
