"""DINOv2-small's published weights (Apache-2.0), from the Hugging Face hub or from a folder."""

import threading
from concurrent.futures import Future
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from patchwood.errors import UnavailableError
from patchwood.features.checkpoint import convert
from patchwood.features.network import Network, load_network

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_PATIENCE_SECONDS = 6


def download() -> Path:
    """Return the file in the hub client's own cache, fetching it if need be."""
    import huggingface_hub as hub  # It is slow to import.

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE, revision=_REVISION), str):
        return Path(cached)
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE, revision=_REVISION)))
        except Exception as error:
            answer.set_exception(error)

    # The client's timeouts do not cover looking up a name, and its download retries for long.
    threading.Thread(target=ask, daemon=True).start()
    try:
        answer.result(_PATIENCE_SECONDS)
        return Path(hub.hf_hub_download(REPOSITORY, FILE, revision=_REVISION))
    except Exception as error:  # The client passes on the errors of several libraries.
        raise UnavailableError(f"the Hugging Face hub did not give {REPOSITORY} ({type(error).__name__})") from error


def read_network(path: Path) -> Network:
    try:
        return load_network(convert(safetensors.numpy.load_file(path)))
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UnavailableError(f"{path} does not hold DINOv2's weights ({error})") from error
