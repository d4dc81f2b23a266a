import io
import tarfile

import numpy as np
import pytest

from patchwood.demo.local_server import local_server
from tests.helpers import assert_problem, draw, encode, tarred, zipped

FOLDERS = {f"{kind}/{seed}.jpg": draw(kind, seed) for kind in ("bricks", "waves") for seed in range(2)}
CLASSES = {"bricks": 2, "waves": 2}
PICTURE = draw("bubbles", 0)


@pytest.fixture
def add(client, name):
    return lambda **request: client.post(f"/v1/datasets/{name}/images", **request)


@pytest.mark.parametrize(
    "archive",
    [
        zipped(FOLDERS),
        tarred(FOLDERS),
        tarred({f"./My set/{name}": data for name, data in FOLDERS.items()}, "w:gz"),
        zipped({name.replace("/", "\\"): data for name, data in FOLDERS.items()}),
        zipped(FOLDERS | {"__MACOSX/bricks/._0.jpg": b"fork", ".hidden/0.jpg": PICTURE}),
    ],
    ids=["zip", "tar", "wrapped tar.gz", "windows", "macos"],
)
def test_an_archive_of_class_folders(client, add, name, archive):
    receipt = add(files={"file": ("misnamed.txt", archive, "text/plain")}).json()
    assert receipt == {
        "layout": "class folders",
        "added": 4,
        "duplicates": 0,
        "conflicts": [],
        "skipped": [],
        "classes": CLASSES,
    }
    assert client.get(f"/v1/datasets/{name}").json()["classes"] == CLASSES


def test_loose_pictures_take_their_label_from_the_query_or_the_form(add):
    assert add(content=draw("waves", 0), params={"label": "caf\u00e9"}).json()["layout"] == "loose pictures"
    parts = [("file", ("a.jpg", draw("waves", 1))), ("file", (None, draw("waves", 2)))]
    assert add(files=parts, data={"label": "cafe\u0301", "split": ""}).json()["classes"] == {"caf\u00e9": 3}


def test_a_single_folder_is_a_class_unless_a_label_is_given(add):
    add(content=zipped({"cats/1.jpg": draw("waves", 0)}))
    receipt = add(content=zipped({"photos/1.jpg": draw("waves", 1)}), params={"label": "dogs"}).json()
    assert receipt["classes"] == {"cats": 1, "dogs": 1}


def test_a_label_yields_to_class_folders_unless_it_names_the_folder_around_them(add):
    archive = zipped({f"dent/camera {i}/1.jpg": draw("scratches", i) for i in range(2)})
    add(content=archive, params={"label": "dent"})
    assert add(content=zipped(FOLDERS), params={"label": "dent"}).json()["classes"] == CLASSES | {"dent": 2}


def test_repeats_add_nothing_and_conflicts_are_reported(add):
    add(content=zipped(FOLDERS))
    receipt = add(content=zipped(FOLDERS | {"other/x.jpg": draw("waves", 0)})).json()
    assert (receipt["added"], receipt["duplicates"], receipt["classes"]) == (0, 4, CLASSES)
    reason = "the dataset already has this picture with the label 'waves', not 'other'"
    assert receipt["conflicts"] == [{"file": "other/x.jpg", "reason": reason}]
    for tag in ({"split": "test"}, {"group": "burst"}):
        assert len(add(content=zipped(FOLDERS), params=tag).json()["conflicts"]) == 4


def test_bad_files_are_named_and_the_rest_is_kept(add):
    buffer = io.BytesIO(tarred(FOLDERS | {"bricks/half.jpg": PICTURE[:3000], "docs/notes.txt": b"hello"}))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        link = tarfile.TarInfo("waves/link.jpg")
        link.type, link.linkname = tarfile.SYMTYPE, "../bricks/0.jpg"
        archive.addfile(link)
    receipt = add(content=buffer.getvalue()).json()
    reasons = {skipped["file"]: skipped["reason"] for skipped in receipt["skipped"]}
    assert receipt["classes"] == CLASSES
    assert len(reasons) == 3
    assert "incomplete" in reasons["bricks/half.jpg"]
    assert "not a picture" in reasons["docs/notes.txt"]
    assert "link" in reasons["waves/link.jpg"]


def test_a_form_of_more_than_a_thousand_parts_and_a_megabyte(add):
    random = np.random.default_rng(0)
    parts = [("file", encode(random.integers(0, 256, (40, 40), dtype=np.uint8))) for _ in range(1100)]
    assert add(files=parts, data={"label": "noise"}).json()["added"] == 1100


FORM = {"content-type": "multipart/form-data; boundary=x"}
REFUSED = {
    "no file": {"content": b""},
    "no file;": {"files": {"label": (None, "a")}},
    "a.pdf: the file is not a picture": {"files": {"file": ("a.pdf", b"%PDF-1.7")}, "params": {"label": "a"}},
    "no label": {"content": PICTURE},
    "printable": {"content": PICTURE, "params": {"label": "a\nb"}},
    "lable: unknown parameter": {"content": PICTURE, "params": {"lable": "a"}},
    "split": {"files": {"file": PICTURE}, "data": {"label": "a", "split": "trian"}},
    "several values": {"files": {"file": PICTURE}, "data": {"label": ["a", "b"]}},
    "differs": {"files": {"file": PICTURE}, "data": {"label": "a"}, "params": {"label": "b"}},
    "named `image`": {"files": {"image": PICTURE}},
    "closing boundary": {"content": b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\nab', "headers": FORM},
    "malformed": {"content": PICTURE, "headers": FORM},
    "no pictures": {"content": zipped({})},
    "cannot be unpacked": {"content": zipped(FOLDERS)[:30_000]},
    "cannot be unpacked ": {"content": tarred(FOLDERS)[:50_000]},
    "read as splits": {"content": zipped({"train/1.jpg": PICTURE, "test/1.jpg": PICTURE})},
    "label tables": {"content": zipped({"images/1.jpg": PICTURE, "labels.csv": b"1.jpg,a"})},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_upload_names_its_cause_and_changes_nothing(client, store, add, name, cause):
    blobs = set((store / "blobs").rglob("*"))
    assert_problem(add(**REFUSED[cause]), 422, cause)
    assert_problem(client.get(f"/v1/datasets/{name}"), 404, name)
    assert set((store / "blobs").rglob("*")) == blobs


def test_a_bad_name_is_refused(client):
    assert_problem(client.post("/v1/datasets/my parts/images", content=zipped(FOLDERS)), 422, "a name is")


def test_datasets_are_listed_in_pages_and_deleted(client, name):
    names = [f"{name}-{i}" for i in range(3)]
    for own in names:
        client.post(f"/v1/datasets/{own}/images", content=zipped(FOLDERS))
    first = client.get("/v1/datasets", params={"limit": 2}).json()
    assert client.delete(f"/v1/datasets/{names[1]}").status_code == 204
    second = client.get("/v1/datasets", params={"limit": 1, "after": first["next"]}).json()

    assert [item["name"] for item in first["items"] + second["items"]] == names[::-1]
    assert_problem(client.get(f"/v1/datasets/{names[1]}"), 404)
    assert_problem(client.get("/v1/datasets", params={"after": "nonsense"}), 422, "after")


def test_each_limit_is_named_when_it_is_passed(tmp_path):
    limits = {"max_upload_bytes": 200_000, "max_unpacked_bytes": 500_000, "max_files": 3, "max_picture_bytes": 90_000}
    with local_server(tmp_path, workers=0, max_pixels=1000, **limits) as (client, _):
        for status, limit, request in [
            (413, "UPLOAD_BYTES", {"content": bytes(200_001)}),
            (413, "UPLOAD_BYTES", {"content": iter([bytes(150_000)] * 2)}),
            (413, "UNPACKED_BYTES", {"content": zipped({"a/1": bytes(500_001)})}),
            (413, "FILES", {"content": zipped(dict.fromkeys("abcd", b""))}),
            (413, "FILES", {"files": [("file", b"x")] * 4}),
            (422, "PICTURE_BYTES", {"content": b"x" * 90_001}),
            (422, "PIXELS", {"content": PICTURE}),
        ]:
            assert_problem(client.post("/v1/datasets/a/images?label=a", **request), status, f"PATCHWOOD_MAX_{limit}")
