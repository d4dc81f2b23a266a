import itertools
import os
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from patchwood.compute import ComputePool
from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from patchwood.pictures.decode import take_over_pillow
from patchwood.store.folder import Store
from tests.helpers import run_job
from tests.servers import running_servers

# No test reaches the hub, or finds weights that this machine happens to have.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(Path(__file__).parent / "no-such-cache"), PATCHWOOD_WEIGHTS="")

take_over_pillow()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

_names = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--postgres-and-s3", action="store_true", help="keep the stores there, and not in folders")
    parser.addoption("--kills", type=int, default=3, help="how many processes to kill, on each kind of store")


@pytest.fixture(scope="session")
def servers():
    with running_servers() as servers:
        yield servers


@pytest.fixture(scope="session")
def backend(request):
    """Gives the further settings of the store that has a given folder."""
    if not request.config.getoption("--postgres-and-s3"):
        return lambda folder: {}
    servers = request.getfixturevalue("servers")
    return cache(lambda folder: servers.new_store())


@pytest.fixture(scope="session")
def pool():
    with ComputePool(2) as pool:
        yield pool


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="session")
def client(store, backend):
    """A client of one real server with its worker, shared by the tests that need no server of their own."""
    with local_server(store, **backend(store)) as server:
        yield server.client


@pytest.fixture(scope="session")
def blobs(store, backend):
    """Those of that server."""
    with closing(Store(store, **backend(store))) as opened:
        yield opened.blobs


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
