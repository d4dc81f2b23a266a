"""The real client, against a stand-in for the hub on loopback."""

import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import safetensors.numpy
from huggingface_hub import constants

from patchwood.errors import UnavailableError
from patchwood.features import hub
from patchwood.service.weights import fetch_weights, get_network
from patchwood.store.folder import Store
from tests.pretrained import checkpoint, network

WEIGHTS = safetensors.numpy.save(checkpoint())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.awake.wait()
        self.send_response(200)
        for name, value in (
            ("X-Repo-Commit", self.path.split("/")[-2]),
            ("ETag", "1"),
            ("Content-Length", len(WEIGHTS)),
        ):
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)


@pytest.fixture
def hub_is_awake(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.awake = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(
            constants.ENDPOINT, f"http://127.0.0.1:{server.server_port}"
        )
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        yield server.awake
        server.awake.set()
        server.shutdown()


@pytest.fixture
def own_store(tmp_path):
    with closing(Store(tmp_path / "store")) as store:
        yield store


def test_the_store_keeps_what_the_hub_gave(hub_is_awake, own_store, tmp_path):
    hub_is_awake.set()
    assert get_network(own_store, None) is network()
    hub_is_awake.clear()
    (tmp_path / "hub").rename(tmp_path / "gone")
    assert get_network(own_store, None) is network()


def test_a_silent_hub_is_given_up_on(hub_is_awake, own_store, monkeypatch):
    monkeypatch.setattr(hub, "_PATIENCE_SECONDS", 0.1)
    start = time.monotonic()
    with pytest.raises(UnavailableError, match=r"did not give facebook/dinov2-small.*patchwood weights"):
        get_network(own_store, None)
    assert time.monotonic() - start < 5


def test_fetching_into_a_folder_also_fills_the_store(hub_is_awake, own_store, tmp_path):
    hub_is_awake.set()
    fetch_weights(own_store, tmp_path / "new")
    assert [path.read_bytes() for path in (tmp_path / "new").iterdir()] == [WEIGHTS]
    assert get_network(own_store, tmp_path / "absent") is network()


def test_a_named_folder_comes_before_the_store_and_its_faults_are_named(own_store, tmp_path):
    with pytest.raises(UnavailableError, match=r"has no model\.safetensors"):
        get_network(own_store, tmp_path)
    for seed in (1, 0):
        safetensors.numpy.save_file(checkpoint(seed), tmp_path / hub.FILE)
        assert (get_network(own_store, tmp_path) is network()) == (seed == 0)
    (tmp_path / hub.FILE).write_bytes(WEIGHTS[:1000])
    with pytest.raises(UnavailableError, match="does not hold DINOv2's weights"):
        get_network(own_store, tmp_path)


def test_weights_that_the_store_lost_are_fetched_again(hub_is_awake, own_store, tmp_path):
    hub_is_awake.set()
    fetch_weights(own_store, None)
    next(tmp_path.glob("store/blobs/*/*")).write_bytes(b"damaged")
    assert get_network(own_store, None) is network()
