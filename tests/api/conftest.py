import pytest

from patchwood.demo.local_server import local_server


@pytest.fixture(scope="session")
def strict_store(tmp_path_factory):
    return tmp_path_factory.mktemp("strict")


@pytest.fixture(scope="session")
def strict(strict_store, backend):
    """A client of a server with low limits, a predict key, and a full key of its own making."""
    limits = {
        "max_upload_bytes": 200_000,
        "max_json_bytes": 1000,
        "max_idle_seconds": 1,
        "max_queued_requests": 3,
        "max_unpacked_bytes": 500_000,
        "max_picture_bytes": 90_000,
        "max_pixels": 10_000,
        "picture_memory_bytes": 20_000,
        "max_table_bytes": 100,
        "max_files": 4,
        "max_classify_files": 2,
        "max_classes": 2,
    }
    shared = backend(strict_store) and backend(strict_store) | {"api_key": "of-all-servers"}
    with local_server(strict_store, workers=0, predict_key="only-predicts", **limits, **shared) as server:
        yield server.client
