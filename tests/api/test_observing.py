import json
import logging
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from patchwood.service import logs
from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, classify, draw, eventually, run_job

PAGE = Path(__file__).parents[2] / "docs" / "operating.md"


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(own.name, *own.labels.values()): own.value for family in families for own in family.samples}


def test_the_metrics_count_requests_jobs_and_predictions_and_the_docs_list_them(client, surfaces, name):
    before = scrape(client)
    run_job(client, dataset=surfaces, model=name, **QUICK_JOB)
    results = [classify(client, name, draw("waves", seed))["results"][0] for seed in (100, 101, 102)]
    client.get(f"/{name}")

    after = scrape(client)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    route = ("POST", "/v1/models/{name}/classify")
    assert grown["patchwood_requests_total", *route, "200"] == grown["patchwood_request_seconds_count", *route] == 3
    assert grown["patchwood_requests_total", "GET", "other", "404"] == grown["patchwood_jobs", "succeeded"] == 1
    assert after["patchwood_predictions_total", "waves", name] == sum(own["label"] == "waves" for own in results)
    assert after["patchwood_unknowns_total", name] == sum(own["unknown"] for own in results)
    series = {re.sub("_(bucket|count|sum)$", "", key[0]) for key in after if key[0].startswith("patchwood")}
    assert series == set(re.findall(r"`(patchwood_\w+)`", PAGE.read_text()))


def test_a_request_s_id_is_in_its_reply_and_in_the_log(client, store, name):
    given, made = (client.get("/v1/models", headers={"X-Request-ID": own}).headers for own in (name, "not an id"))
    assert (given["X-Request-ID"], len(made["X-Request-ID"])) == (name, 16)
    for own in (given, made):
        line = rf"path=/v1/models status=200 .* request_id={own['X-Request-ID']}\n"
        eventually(lambda line=line: re.search(line, (store / "server.log").read_text()))


def test_the_cause_of_a_failure_is_in_the_log(client, store, blobs, name):
    picture = draw("waves", 0) + name.encode()
    client.post(f"/v1/datasets/{name}/images?label=a", content=picture).raise_for_status()
    blobs.remove([digest := digest_of(picture)])
    response = client.get(f"/v1/datasets/{name}/images/{digest}/content", headers={"X-Request-ID": name})
    assert response.status_code == 500
    assert re.search(rf"WARNING blob {digest} is missing.* request_id={name}\n", (store / "server.log").read_text())
    client.delete(f"/v1/datasets/{name}").raise_for_status()


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_users_text_stays_on_one_line(log_format):
    record = logging.makeLogRecord({"msg": "a %s", "args": ("b\n\x1b[31mc",), "fields": {"path": "/d\ne"}})
    with logs.about(job_id="7"):
        line = logs.FORMATS[log_format].format(record)
    assert line.isprintable()
    if log_format == "json":
        assert json.loads(line).items() >= {"message": "a b\n\x1b[31mc", "path": "/d\ne", "job_id": "7"}.items()
    else:
        assert line.endswith(r"a b\n\x1b[31mc path=/d\ne job_id=7")
