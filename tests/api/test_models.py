import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from patchwood.demo.drawing import KINDS, draw_archive
from patchwood.store.blobs import digest_of
from tests.helpers import QUICK, QUICK_JOB, assert_problem, classify, draw, run_job, zipped

PICTURE = draw("bricks", 100)
MIXED = {"both": ("bubbles", "waves"), "one": ("bricks",)}


def test_results_keep_the_order_of_the_files_and_a_bad_one_gets_its_own_error(client, surfaces):
    files = [("file", (f"{kind}.jpg", draw(kind, 100))) for kind in KINDS]
    files.insert(1, ("file", ("größe.pdf", b"%PDF")))

    reply = client.post(f"/v1/models/{surfaces}/classify", files=files).json()

    assert (reply["model"], reply["version"]) == (surfaces, 1)
    bad = reply["results"].pop(1)
    assert (bad["file"], list(bad)) == ("größe.pdf", ["file", "error"])
    assert [(result["file"], result["label"]) for result in reply["results"]] == [(f"{k}.jpg", k) for k in KINDS]
    assert list(reply["results"][0]) == ["file", "label", "confidence", "unknown", "subcategory", "probabilities"]


def test_concurrent_requests_get_the_answers_of_lone_ones(client, surfaces):
    pictures = [draw(kind, 100) for kind in KINDS]
    alone = [classify(client, surfaces, data) for data in pictures]
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda data: classify(client, surfaces, data), pictures * 12)) == alone * 12


@pytest.mark.parametrize(
    ("url", "content", "status", "cause"),
    [
        ("absent/classify", PICTURE, 404, "no model 'absent'"),
        ("surfaces/classify?version=9", PICTURE, 404, "no version '9'"),
        (f"surfaces/classify?version={'9' * 30}", PICTURE, 404, "no version"),
        ("surfaces/classify?vesion=1", PICTURE, 422, "vesion: unknown parameter"),
        ("surfaces/classify", b"text", 422, "not a picture"),
        ("surfaces/classify", b"", 422, "no file"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_bad_requests_name_their_cause(client, surfaces, url, content, status, cause):
    assert_problem(client.post(f"/v1/models/{url}", content=content), status, cause)


def test_a_version_shows_its_resolved_recipe(client, surfaces):
    version = client.get(f"/v1/models/{surfaces}/versions/1").json()
    assert (version["method"], version["features"], version["labels"]) == ("forest", "sift", list(KINDS))
    assert None not in version["params"].values()
    assert version["quality"]["evaluated"] == sum(version["pictures"]) == 24
    assert {"name": surfaces, "active_version": 1, "versions": [version]} in client.get("/v1/models").json()["items"]


def test_versions_are_promoted_rolled_back_and_deleted(client, surfaces, name):
    def train(**request):
        return run_job(client, dataset=surfaces, model=name, **QUICK_JOB, **request)["version"]

    model = f"/v1/models/{name}"
    assert train(activate=False) == 1
    assert_problem(client.post(f"{model}/classify", content=PICTURE), 409, "no active version")
    assert train(seed=1) == 2
    assert classify(client, name, PICTURE)["version"] == 2

    client.put(f"{model}/aliases/stable", json={"version": 1})
    assert classify(client, name, PICTURE, version="stable") == classify(client, name, PICTURE, version=1)
    assert client.put(f"{model}/aliases/active", json={"version": 1}).json()["active_version"] == 1
    assert_problem(client.put(f"{model}/aliases/2", json={"version": 1}), 422, "version number")

    assert client.delete(f"{model}/aliases/stable").status_code == 204
    assert_problem(client.delete(f"{model}/aliases/stable"), 404, "no alias")
    assert_problem(client.delete(f"{model}/aliases/active"), 409, "moved")
    assert_problem(client.delete(f"{model}/versions/1"), 409, "alias")
    assert client.delete(f"{model}/versions/2").status_code == 204
    assert train() == 3
    assert client.delete(model).status_code == 204
    assert_problem(client.get(model), 404)


def test_map_weights_sum_to_one_overall_and_for_each_class(client, surfaces):
    (forest,) = client.get(f"/v1/models/{surfaces}/map-weights").json()["forests"]
    params = client.get(f"/v1/models/{surfaces}/versions/1").json()["params"]
    assert (forest["features"], forest["tau"], forest["xi"], forest["share"]) == (
        "sift",
        params["tau"],
        params["xi"],
        1,
    )
    assert list(forest["classes"]) == list(KINDS)
    assert forest["counts"][0] == pytest.approx(6 * 48 * 48)
    for levels in (forest["levels"], *forest["classes"].values()):
        assert len(levels) == params["depth"] + 1
        assert sum(levels) == pytest.approx(1)


def test_one_path_s_weights_follow_from_its_counts(client, surfaces):
    url = f"/v1/models/{surfaces}/map-weights"
    (forest,) = client.get(url, params={"tree": 2, "leaf": 0, "label": "waves"}).json()["forests"]
    level, count = [(level, count) for level, count in enumerate(forest["counts"]) if count][-1]
    assert forest["levels"][level] == pytest.approx(count / (count + forest["tau"]))

    assert_problem(client.get(url, params={"tree": 2}), 422, "all of")
    assert_problem(client.get(url, params={"tree": 10, "leaf": 0, "label": "waves"}), 422, "0 to 9")
    assert_problem(client.get(url, params={"tree": 0, "leaf": 0, "label": "cats"}), 422, "no class")


def test_the_plot_takes_any_label_as_text(client, name):
    for seed, label in enumerate([r"$\nonsense{$", "_猫"]):
        client.post(f"/v1/datasets/{name}/images", params={"label": label}, content=draw("waves", seed))
    run_job(client, dataset=name, **QUICK_JOB)
    response = client.get(f"/v1/models/{name}/map-weights.png")
    assert response.headers["content-type"] == "image/png"
    assert Image.open(io.BytesIO(response.content)).format == "PNG"


def test_a_histogram_has_no_map_weights(client, surfaces, name):
    run_job(client, dataset=surfaces, model=name, method="forest", params=QUICK | {"estimator": "histogram"})
    assert_problem(client.get(f"/v1/models/{name}/map-weights"), 409, "no MAP weights")


def test_the_report_names_a_mislabelled_picture(client, name):
    client.post(f"/v1/datasets/{name}/images", content=draw_archive(range(4)))
    client.post(f"/v1/datasets/{name}/images?label=waves", files={"file": ("odd.jpg", PICTURE)})
    run_job(client, dataset=name, method="forest", params={"trees": 2})

    report = client.get(f"/v1/models/{name}/report").json()

    odd = next(mistake for mistake in report["mistakes"] if mistake["file"] == "odd.jpg")
    assert (odd["id"], odd["label"], odd["predicted"]) == (digest_of(PICTURE), "waves", "bricks")
    assert report["interval"][0] < report["accuracy"] < report["interval"][1]
    assert report["accuracy"] == pytest.approx(1 - len(report["mistakes"]) / 17)
    assert client.get(f"/v1/models/{name}/versions/1").json()["quality"].items() <= report.items()
    client.delete(f"/v1/datasets/{name}")
    assert {mistake["file"] for mistake in client.get(f"/v1/models/{name}/report").json()["mistakes"]} == {None}


def test_subcategories_are_listed_for_split_and_whole_classes(client, surfaces, name):
    pictures = {
        f"{label}/{kind}{i}.jpg": draw(kind, i) for label, kinds in MIXED.items() for kind in kinds for i in range(4)
    }
    client.post(f"/v1/datasets/{name}/images", content=zipped(pictures))
    run_job(client, dataset=name, method="subcategory", params={"split": "always", "words": 20, "min_group": 3})

    reply = client.get(f"/v1/models/{name}/subcategories").json()

    both, one = reply["classes"].values()
    assert [(own["split"], len(own["groups"])) for own in (both, one)] == [(True, 2), (False, 1)]
    listed = [reply["files"][id] for own in (both, one) for group in own["groups"] for id in group]
    assert sorted(listed) == sorted(pictures)
    assert classify(client, name, pictures["both/waves0.jpg"])["results"][0]["subcategory"] in (0, 1)
    assert_problem(client.get(f"/v1/models/{name}/map-weights"), 409, "no MAP weights")
    assert_problem(client.get(f"/v1/models/{surfaces}/subcategories"), 409, "no sub-categories")
