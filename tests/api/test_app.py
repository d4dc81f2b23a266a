import re

import pytest

from tests.helpers import assert_problem


def test_health_and_readiness(client):
    assert client.get("/healthz").json() == client.get("/readyz").json() == {"status": "ok"}


def test_unknown_routes_and_methods_are_problems(client):
    assert_problem(client.get("/v1/nothing"), 404, "/docs")
    assert_problem(client.get("/v1/models/a/classify"), 405, "GET")


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_the_pages_load_only_this_servers_files(client, path):
    page = client.get(path)
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    files = re.findall(r'<(?:script|link|img) [^>]*(?:src|href)="([^"]+)"', page.text)
    assert files
    for file in files:
        assert file.startswith("web/")
        assert client.get(file).raise_for_status().headers["Cache-Control"] == "no-cache"


def test_the_openapi_examples_of_jobs_are_accepted(client, surfaces, name):
    body = client.get("/openapi.json").json()["paths"]["/v1/jobs"]["post"]["requestBody"]
    examples = body["content"]["application/json"]["examples"].values()
    assert examples
    for example in examples:
        job = client.post("/v1/jobs?wait=120", json=example["value"] | {"dataset": surfaces, "model": name}).json()
        assert job["status"] == "succeeded"
