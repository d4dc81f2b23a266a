import io

import numpy as np
import pytest
from PIL import Image

from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, SLOW_JOB, assert_problem, encode, eventually, run_job, zipped


@pytest.fixture
def files(name):
    """Pictures that no other test has, so that their blobs are this one's alone."""
    random = np.random.default_rng(list(name.encode()))
    names = ("cat/1.png", "cat/2.png", "cat/3.png", "dog/1.png", "dog/2.png")
    return {file: encode(random.integers(0, 256, (40, 60), dtype=np.uint8)) for file in names}


@pytest.fixture
def url(client, name, files):
    client.post(f"/v1/datasets/{name}/images", content=zipped(files)).raise_for_status()
    return f"/v1/datasets/{name}"


@pytest.fixture
def kept(store, blobs):
    def is_kept(digest):
        return blobs.has(digest) or any(store.glob(f"descriptors/*/{digest}*"))

    return lambda files: [file for file, data in files.items() if is_kept(digest_of(data))]


def label_id(client, url, label):
    return next(item["id"] for item in client.get(f"{url}/labels").json()["items"] if item["name"] == label)


def test_pictures_are_listed_by_class_a_page_at_a_time(client, url, files):
    first = client.get(f"{url}/images", params={"label": "cat", "limit": 2}).json()
    rest = client.get(f"{url}/images", params={"label": "cat", "after": first["next"]}).json()

    listed = {item["file"]: item["id"] for item in first["items"] + rest["items"]}
    assert listed == {file: digest_of(data) for file, data in files.items() if "cat" in file}
    assert (len(first["items"]), rest["next"]) == (2, None)
    assert client.get(f"{url}/images?label=bird").json()["items"] == []


def test_a_picture_comes_back_as_sent_or_as_a_thumbnail(client, url, files):
    content = f"{url}/images/{digest_of(files['cat/1.png'])}/content"
    original = client.get(content)
    assert (original.content, original.headers["content-type"]) == (files["cat/1.png"], "image/png")
    thumbnail = Image.open(io.BytesIO(client.get(content, params={"size": 30}).content))
    assert (thumbnail.format, thumbnail.size) == ("JPEG", (30, 20))


def test_a_picture_of_another_dataset_is_not_found(client, url, surfaces, files):
    assert_problem(client.get(f"/v1/datasets/{surfaces}/images/{digest_of(files['cat/1.png'])}/content"), 404)


def test_a_change_leaves_the_rest_as_it_is(client, url, files):
    picture = f"{url}/images/{digest_of(files['cat/1.png'])}"
    client.patch(picture, json={"split": "val", "group": "x"}).raise_for_status()
    changed = client.patch(picture, json={"label": "cafe\N{COMBINING ACUTE ACCENT}"}).json()

    assert (changed["label"], changed["split"], changed["group"]) == ("café", "val", "x")
    assert client.get(f"{url}/images?split=val").json()["items"] == [client.get(picture).json()] == [changed]
    assert len(client.get(f"{url}/images?split=train").json()["items"]) == 4
    assert client.get(url).json()["classes"] == {"café": 1, "cat": 2, "dog": 2}
    assert client.patch(picture, json={"group": None}).json()["group"] is None
    assert_problem(client.patch(picture, json={"label": "\n"}), 422, "label")


def test_a_class_is_renamed_then_merged(client, url):
    cat, dog = (label_id(client, url, label) for label in ("cat", "dog"))
    pet = {"id": cat, "name": "pet", "negative": False, "description": None}
    assert client.patch(f"{url}/labels/{cat}", json={"name": "pet"}).json() == pet | {"count": 3}
    assert client.patch(f"{url}/labels/{dog}", json={"name": "pet"}).json() == pet | {"count": 5}
    assert client.get(url).json()["classes"] == {"pet": 5}
    assert_problem(client.delete(f"{url}/labels/{dog}"), 404, "no class")


def test_deleting_frees_what_nothing_else_holds(client, kept, url, name, files):
    run_job(client, dataset=name, **QUICK_JOB)
    client.post(f"{url}-other/images?label=a", content=files["cat/3.png"]).raise_for_status()

    client.delete(f"{url}/images/{digest_of(files['cat/1.png'])}").raise_for_status()
    assert kept(files) == ["cat/2.png", "cat/3.png", "dog/1.png", "dog/2.png"]
    client.delete(f"{url}/labels/{label_id(client, url, 'dog')}").raise_for_status()
    assert (kept(files), client.get(url).json()["classes"]) == (["cat/2.png", "cat/3.png"], {"cat": 2})
    client.delete(url).raise_for_status()
    assert kept(files) == ["cat/3.png"]

    model = {"model": client.get(f"/v1/models/{name}/export").content}
    assert kept(model)
    client.delete(f"/v1/models/{name}").raise_for_status()
    assert not kept(model)


def test_a_job_keeps_its_pictures_until_it_ends(client, kept, url, name, files):
    job = client.post("/v1/jobs", json={"dataset": name, **SLOW_JOB}).json()
    client.delete(url).raise_for_status()
    assert kept(files) == list(files)
    client.post(f"/v1/jobs/{job['id']}/cancel").raise_for_status()
    assert eventually(lambda: not kept(files))
