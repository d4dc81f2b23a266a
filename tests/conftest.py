import itertools
import os
from pathlib import Path

import pytest
from hypothesis import settings

from patchwood.compute import ComputePool
from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from patchwood.pictures.decode import take_over_pillow
from tests.helpers import run_job

# No test reaches the hub, or finds weights that this machine happens to have.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(Path(__file__).parent / "no-such-cache"), PATCHWOOD_WEIGHTS="")

take_over_pillow()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

_names = itertools.count()


@pytest.fixture(scope="session")
def pool():
    with ComputePool(2) as pool:
        yield pool


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="session")
def client(store):
    """A client of one real server with its worker, shared by the tests that need no server of their own."""
    with local_server(store) as server:
        yield server.client


@pytest.fixture
def name():
    """A name that no dataset or model has yet."""
    return f"name-{next(_names)}"


@pytest.fixture(scope="session")
def surfaces(client):
    """The name of a dataset of the demo's pictures, and of a model trained on it. Tests leave both as they are."""
    client.post("/v1/datasets/surfaces/images", content=draw_archive(range(6))).raise_for_status()
    run_job(client, dataset="surfaces", method="forest")
    return "surfaces"
