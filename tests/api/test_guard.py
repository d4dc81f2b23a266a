import stat

import httpx
import pytest
from typer.testing import CliRunner

from patchwood import cli
from patchwood.settings import Settings
from tests.api.sockets import begin_upload
from tests.helpers import assert_problem
from tests.pictures.packing import tiny

PREDICT = {"Authorization": "Bearer only-predicts"}


@pytest.fixture
def stranger(strict):
    with httpx.Client(base_url=strict.base_url, trust_env=False) as client:
        yield client


def routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, path.replace("{", "").replace("}", "")) for path in paths for method in paths[path]]


@pytest.mark.parametrize(
    ("settings", "is_needed"),
    [
        ({}, False),
        *(({"host": host}, False) for host in ("localhost", "::1", "127.0.0.2")),
        *(({"host": host}, True) for host in ("0.0.0.0", "::", "", "192.0.2.1", "example.org")),
        ({"api_key": "a"}, True),
        ({"predict_key": "a"}, True),
    ],
)
def test_only_loopback_does_without_a_key(settings, is_needed):
    assert Settings(**settings).needs_key == is_needed


def test_every_route_but_the_health_checks_needs_a_key(stranger):
    statuses = {path: stranger.request(method, path).status_code for method, path in routes(stranger)}
    assert {path: status for path, status in statuses.items() if status != 401} == {"/healthz": 200, "/readyz": 200}
    assert stranger.get("/v1/unknown").headers["WWW-Authenticate"] == "Bearer"


def test_the_pages_and_their_files_need_no_key_and_lead_to_nothing_else(stranger):
    for path in ("/", "/docs", "/web/main.js", "/web/swagger-ui.css"):
        assert stranger.get(path).status_code == 200
    for path in ("/web/%2e%2e/v1/datasets", "/web/%2e%2e/settings.py"):
        assert_problem(stranger.get(path), 404)
    assert stranger.get("/website").status_code == 401


@pytest.mark.parametrize("header", ["Bearer", "Bearer only-predict", "Bearer é".encode(), "Basic only-predicts"])
def test_a_wrong_key_is_refused(stranger, header):
    assert_problem(stranger.post("/v1/models/a/classify", headers={"Authorization": header}), 401, "patchwood key")


def test_the_key_is_checked_before_the_body_comes(strict):
    with begin_upload(strict, 1000) as connection:
        assert connection.getresponse().status == 401


def test_the_predict_key_can_only_classify_and_explain(stranger):
    for method, path in routes(stranger):
        is_allowed = path.endswith(("/classify", "/explain", "/healthz", "/readyz"))
        assert (stranger.request(method, path, headers=PREDICT).status_code != 403) == is_allowed, path
    assert_problem(stranger.post("/v1/models/a/classify", content=tiny(), headers=PREDICT), 404, "no model")
    assert_problem(stranger.put("/v1/models/a/aliases/classify", headers=PREDICT), 403, "predict key")


def test_the_servers_own_key_is_private_shown_rotated_and_never_logged(strict, stranger, strict_store, backend):
    if backend(strict_store):
        pytest.skip("servers that share a database make no key of their own")

    def key(*options):
        return CliRunner().invoke(cli.app, ["key", "--store", str(strict_store), *options]).stdout.strip()

    def status(key):
        return stranger.get("/v1/datasets", headers={"Authorization": f"bearer {key}"}).status_code

    old = key()
    assert (len(old), status(old)) == (64, 200)
    new = key("--rotate")
    strict.headers["Authorization"] = f"Bearer {new}"
    assert (status(old), status(new), key()) == (401, 200, new)
    assert stat.S_IMODE((strict_store / "api-key").stat().st_mode) == 0o600

    stranger.get(f"/v1/datasets?key={new}")
    stranger.get("/v1/%1b[31m%0aforged")
    log = (strict_store / "server.log").read_text()
    assert r"\x1b[31m\nforged" in log
    assert not any(secret in log for secret in (old, new, "only-predicts"))


def test_a_key_that_is_set_takes_the_place_of_the_stores(tmp_path):
    def run(*options):
        return CliRunner().invoke(
            cli.app, ["key", "--store", str(tmp_path), *options], env={"PATCHWOOD_API_KEY": "k\n"}
        )

    assert run().stdout == "k\n"
    assert "PATCHWOOD_API_KEY is set" in str(run("--rotate").exception)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
        {"Host": "example.org:8000", "Origin": "http://example.org:8000", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.example.org"},
        {"Host": "[nonsense"},
    ],
    ids=str,
)
def test_without_a_key_another_sites_page_can_neither_read_nor_change(client, name, headers):
    assert_problem(client.get("/v1/datasets", headers=headers), 403)
    assert_problem(client.post(f"/v1/datasets/{name}/images?label=a", content=tiny(), headers=headers), 403)
    assert client.get(f"/v1/datasets/{name}").status_code == 404


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:9", "[::1]:8000", "patchwood.localhost"])
def test_the_servers_own_pages_can_use_it(client, host):
    response = client.get(
        "/v1/jobs", headers={"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    )
    assert (response.status_code, response.headers["X-Content-Type-Options"]) == (200, "nosniff")


def test_another_site_may_link_to_the_docs_but_not_frame_them(client):
    def status(destination):
        return client.get("/docs", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}).status_code

    assert (status("document"), status("iframe")) == (200, 403)


def test_with_a_key_the_server_may_have_any_name(strict):
    assert strict.get("/v1/datasets", headers={"Host": "example.org"}).is_success
