from tests.helpers import assert_problem


def test_health_and_readiness(client):
    assert client.get("/healthz").json() == client.get("/readyz").json() == {"status": "ok"}


def test_unknown_routes_and_methods_are_problems(client):
    assert_problem(client.get("/v1/nothing"), 404, "/docs")
    assert_problem(client.get("/v1/models/a/classify"), 405, "GET")


def test_the_openapi_examples_of_jobs_are_accepted(client, surfaces, name):
    assert "swagger" in client.get("/", follow_redirects=True).text
    body = client.get("/openapi.json").json()["paths"]["/v1/jobs"]["post"]["requestBody"]
    examples = body["content"]["application/json"]["examples"].values()
    assert examples
    for example in examples:
        job = client.post("/v1/jobs?wait=120", json=example["value"] | {"dataset": surfaces, "model": name}).json()
        assert job["status"] == "succeeded"
