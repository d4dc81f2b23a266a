"""The least that some work must cost, in stock parts."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

# What each kind of process cannot do without.
CLIENT_LIBRARIES = "httpx, pydantic_settings, rich.progress, typer"
MODEL_LIBRARIES = "cv2, numba, onnxruntime, pi_heif, PIL.Image, pydantic_settings, safetensors.numpy, scipy.special"
SERVER_LIBRARIES = f"{MODEL_LIBRARIES}, alembic.command, dbos, fastapi, obstore, sqlalchemy.orm, typer, uvicorn"


def import_only(libraries: str) -> None:
    """In a new Python, which ends without tidying up."""
    command = [sys.executable, "-c", f"import os, {libraries}; os._exit(0)"]
    subprocess.run(command, env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"}, check=True)


def keep(data: bytes, folder: Path) -> None:
    """Hash it, and write it to disk as one file."""
    hashlib.sha256(data)
    with TemporaryFile(dir=folder) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
