import pytest

from tests.helpers import assert_problem, draw, stored, tarred, zipped
from tests.pictures.packing import tiny, zipped_in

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
    ],
    ids=["zip", "tar", "wrapped tar.gz", "windows"],
)
def test_an_archive_of_class_folders(client, add, name, archive):
    receipt = add(files={"file": ("misnamed.txt", archive, "text/plain")}).json()
    assert receipt == {
        "layout": "class folders",
        "added": 4,
        "removed": 0,
        "duplicates": 0,
        "conflicts": [],
        "skipped": [],
        "ignored": 0,
        "warnings": [],
        "classes": CLASSES,
        "splits": {"train": 4},
    }
    assert client.get(f"/v1/datasets/{name}").json()["classes"] == CLASSES


def test_loose_pictures_take_their_label_from_the_query_or_the_form(add):
    assert add(content=draw("waves", 0), params={"label": "caf\u00e9"}).json()["layout"] == "loose pictures"
    parts = [("file", ("a.jpg", draw("waves", 1))), ("file", (None, draw("waves", 2)))]
    assert add(files=parts, data={"label": "cafe\u0301", "split": ""}).json()["classes"] == {"caf\u00e9": 3}


def test_a_raw_body_with_curls_default_content_type(add):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert add(content=zipped(FOLDERS), headers=headers).json()["classes"] == CLASSES


def test_splits_are_kept(add):
    receipt = add(content=zipped({"train/train/1": tiny(1), "train/bus/1": tiny(2), "valid/bus/1": tiny(3)})).json()
    assert receipt["layout"] == "split and class folders"
    assert (receipt["classes"], receipt["splits"]) == ({"bus": 2, "train": 1}, {"train": 2, "val": 1})


def test_the_options_reach_the_readers(add):
    table = "id;Sorte;Alter\n1;Käse;3".encode("cp1252")
    archive = zipped_in("cp850", {"Größe/1.png": tiny(), "labels.csv": table})
    options = {"name_encoding": "cp850", "table_encoding": "cp1252", "label_column": "Sorte"}
    receipt = add(files={"file": archive}, data=options).json()
    assert (receipt["layout"], receipt["classes"]) == ("label table", {"Käse": 1})


def test_classes_that_are_spelt_almost_alike_are_pointed_out(add):
    add(content=tiny(1), params={"label": "dent"})
    assert "'dent' and 'Dent'" in add(content=tiny(2), params={"label": "Dent"}).json()["warnings"][0]


def test_names_stay_text_and_never_become_paths(add, tmp_path):
    names = [f"{tmp_path}/x", f"{'../' * 12}{tmp_path}/y", "<b>=1+1/\x1b[31m\u202ez"]
    receipt = add(content=tarred(dict.fromkeys(names, tiny()) | {"a/\x9b2J\n": b""})).json()
    assert [own["file"] for own in receipt["conflicts"]] == ["<b>=1+1/\\x1b[31m\\u202ez"]
    assert [own["file"] for own in receipt["skipped"]] == ["a/\\x9b2J\\n"]
    assert not list(tmp_path.iterdir())


def test_repeats_add_nothing_and_conflicts_are_reported(add):
    add(content=zipped(FOLDERS))
    receipt = add(content=zipped(FOLDERS | {"other/x.jpg": draw("waves", 0)})).json()
    assert (receipt["added"], receipt["duplicates"], receipt["classes"]) == (0, 4, CLASSES)
    reason = "the dataset already has this picture with the label 'waves', not 'other'"
    assert receipt["conflicts"] == [{"file": "other/x.jpg", "reason": reason}]
    for tag in ({"split": "test"}, {"group": "burst"}):
        assert len(add(content=zipped(FOLDERS), params=tag).json()["conflicts"]) == 4


def test_bad_files_are_named_and_the_rest_is_kept(add):
    receipt = add(content=tarred(FOLDERS | {"bricks/half.jpg": PICTURE[:3000], "docs/notes.txt": b"hello"})).json()
    reasons = {skipped["file"]: skipped["reason"] for skipped in receipt["skipped"]}
    assert receipt["classes"] == CLASSES
    assert len(reasons) == 2
    assert "incomplete" in reasons["bricks/half.jpg"]
    assert "not a picture" in reasons["docs/notes.txt"]


def test_a_form_of_thousands_of_parts_and_megabytes(add):
    parts = [("file", tiny(number % 100) + bytes(1000)) for number in range(2000)]
    receipt = add(files=parts, data={"label": "noise"}).json()
    assert (receipt["added"], receipt["duplicates"]) == (100, 1900)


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
    "read as a split": {"content": zipped({"train/1.jpg": PICTURE, "test/1.jpg": PICTURE})},
    "a.csv: it names none": {"content": zipped({"images/1.jpg": PICTURE, "a.csv": b"2.jpg,a"})},
    "layout: name each level": {"content": zipped(FOLDERS), "params": {"layout": "folders"}},
    "name_encoding: use": {"content": zipped(FOLDERS), "params": {"name_encoding": "base64"}},
    "group: a label is": {"content": zipped(FOLDERS), "params": {"group": "a\0"}},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_upload_names_its_cause_and_changes_nothing(client, blobs, add, name, cause):
    before = stored(blobs)
    assert_problem(add(**REFUSED[cause]), 422, cause)
    assert_problem(client.get(f"/v1/datasets/{name}"), 404, name)
    assert stored(blobs) == before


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


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"a.zip": zipped(FOLDERS | {"waves/1.jpg": b""})}, "empty"),
        ({"a.zip": zipped({name.replace("waves/1", "Waves/1"): data for name, data in FOLDERS.items()})}, "spell"),
        ({"a.zip": zipped({"bricks/0.jpg": FOLDERS["bricks/0.jpg"]}), "b.7z": b"7z\xbc\xaf"}, "b.7z"),
    ],
    ids=["emptied", "misspelt", "unread archive"],
)
def test_replacing_loses_no_picture_whose_file_was_skipped(client, add, name, parts, cause):
    add(content=zipped(FOLDERS))
    response = add(files=[("file", part) for part in parts.items()], params={"existing": "replace"})
    assert_problem(response, 422, "nothing was replaced", cause)
    assert client.get(f"/v1/datasets/{name}").json()["classes"] == CLASSES


def test_replacing_keeps_the_rows_of_the_pictures_that_stay(client, add, name):
    def pictures():
        return {own["id"]: own for own in client.get(f"/v1/datasets/{name}/images").json()["items"]}

    add(content=zipped(FOLDERS | {"waves/odd.jpg": PICTURE}), params={"existing": "replace"}).raise_for_status()
    before = pictures()
    moved = {f"parts/{file}".replace("waves/0", "bricks/9"): data for file, data in FOLDERS.items()}
    form = {"files": {"file": ("a.zip", zipped(moved | {"notes.txt": b"text"}))}, "data": {"existing": "replace"}}
    assert_problem(add(**form, params={"existing": "keep"}), 422, "send it once")

    receipt = add(**form, params={"split": "train"}).json()
    assert [receipt[key] for key in ("added", "removed", "duplicates", "classes")] == [
        1,
        1,
        3,
        {"bricks": 3, "waves": 1},
    ]
    assert {own["file"] for own in pictures().values()} == set(moved)
    assert all(own["created_at"] == before[digest]["created_at"] for digest, own in pictures().items())
