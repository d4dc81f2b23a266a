import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import zipped
from tests.pictures.packing import places, reasons, take, take_zip, tiny

PICTURES = ["images/007.jpg", "images/8.jpg"]
EXPECTED = dict(zip(PICTURES, ["cat", "dog"], strict=True))


def read(text, name="labels.csv", pictures=PICTURES, **options):
    return take_zip(pictures, {name: text}, **options)


SAME = {
    "plain": "filename,label\n007.jpg,cat\n8.jpg,dog\n",
    "no header": "007.jpg,cat\n8.jpg,dog",
    "Excel": '\ufeffsep=;\r\n"File Name";"Label";\r\n007.jpg;cat;\r\n;;\r\n8.jpg;dog;\r\n',
    "tabs and old line ends": "image\tclass\r007.jpg\tcat\r8.jpg\tdog\r",
    "bars and spaces": "FILE | CATEGORY \n\n 007.JPG | cat \n  \n8.jpg | dog\n",
    "a title": "Pets, March\nName,export\n\nlabel,note,path\ncat,x;y,images/007.jpg\ndog,,.\\images\\8.jpg\n",
    "Kaggle": "id,breed\n007,cat\n8,dog\n",
    "zeros dropped by a spreadsheet": "id,breed\n7,cat\n8,dog\n",
    "pandas' row numbers": ",id,species\n8,007,cat\n7,8,dog\n",
    "whole paths": "path,label\nC:\\data\\images\\007.jpg,cat\ns3://bucket/images/8.jpg,dog\n",
    "Roboflow": "filename, cat, dog, label\n007.jpg, 1, 0, 0\n8.jpg, 0, 1, 0\n",
    "NumPy's numbers": "file,cat,dog\n007.jpg,1.0,0.0\n8.jpg,0.000e+00,1.000e+00\n",
    "another language": "Datei;Klasse\n007.jpg;cat\n8.jpg;dog\n",
    "a repeated row": "file,label\n007.jpg,cat\n8.jpg,dog\n8.jpg,dog\n8.jpg,\n",
    "a first row without its picture": "gone.jpg,fox\n007.jpg,cat\n8.jpg,dog\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_table_as_people_save_it(text):
    intake = read(text)
    assert (places(intake), intake.layouts, reasons(intake)) == (EXPECTED, {"label table"}, {})


def test_json_lines_with_numbers_lists_and_keys_in_any_order():
    text = '{"file_name": "007.jpg", "label": 3}\r\n\n{"extra": {}, "label": ["dog"], "file_name": "8.jpg"}'
    assert list(places(read(text, "images/metadata.jsonl")).values()) == ["3", "dog"]


def test_labels_stay_as_written():
    pictures = ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]
    text = 'file,label\na.jpg,NA\nb.jpg,007\nc.jpg,"café, noir"\nd.jpg,=1+1\n'
    assert list(places(read(text, pictures=pictures)).values()) == ["NA", "007", "café, noir", "=1+1"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp850"])
def test_another_encoding_is_asked_for_not_guessed(encoding):
    data = "file,label\n007.jpg,café\n8.jpg,Käse\n".encode(encoding)
    assert "`table_encoding`" in reasons(read(data))["set.zip"]
    assert list(places(read(data, table_encoding=encoding)).values()) == ["café", "Käse"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_settles_the_encoding(encoding):
    data = "\N{BYTE ORDER MARK}file\tlabel\n007.jpg\tcafé\n8.jpg\tKäse\n".encode(encoding)
    assert list(places(read(data)).values()) == ["café", "Käse"]


def test_splits_come_from_a_column_then_the_tables_name_then_the_folders():
    tables = {
        "train/_classes.csv": "file,label\n1.jpg,cat",
        "valid/_classes.csv": "file,label\n1.jpg,dog",
        "test_labels.csv": "file,label,set\ntrain/2.jpg,cat,\ntrain/3.jpg,cat,Validation",
    }
    expected = {
        "train/1.jpg": "cat train",
        "valid/1.jpg": "dog val",
        "train/2.jpg": "cat test",
        "train/3.jpg": "cat val",
    }
    assert places(take_zip(expected, tables)) == expected


def test_a_competitions_test_pictures_get_no_made_up_labels():
    tables = {"train.csv": "id,label\n1,cat", "test.csv": "id,width\n2,640", "sample_submission.csv": "id,label\n2,cat"}
    intake = take_zip(["train/1.jpg", "test/2.jpg"], tables)
    assert places(intake) == {"train/1.jpg": "cat train"}
    assert reasons(intake).keys() == {"test/2.jpg", "test.csv", "sample_submission.csv"}


def test_a_column_that_is_merely_left_over_in_one_table_is_no_label():
    pictures = ["train/1.jpg", "test/1.jpg"]
    tables = {"train.csv": "id,width,breed\n1,640,cat", "test.csv": "id,width\n1,480"}
    assert "`label_column`" in reasons(take_zip(pictures, tables))["set.zip"]
    assert places(take_zip(pictures, tables, label_column="breed")) == {"train/1.jpg": "cat train"}


def test_a_table_may_come_beside_archives_and_loose_pictures():
    files = {"a.zip": zipped({"images/1.jpg": tiny()}), "2.jpg": tiny(), "labels.csv": b"1.jpg,cat\n2.jpg,dog"}
    assert places(take(files | {"b.zip": zipped({"unlisted/3.jpg": tiny()})})) == {
        "images/1.jpg": "cat",
        "2.jpg": "dog",
    }


def test_a_table_and_class_folders():
    folders = {"train/cat/1.jpg": "cat train", "train/dog/2.jpg": "dog train"}
    assert places(read("3.jpg,cat", pictures=[*folders, "test/3.jpg"])) == folders | {"test/3.jpg": "cat test"}
    assert places(read("who,licence\nme,free", "credits.csv", folders)) == folders
    assert places(read("file,label\n1.jpg,fox", pictures=folders)) == {"train/cat/1.jpg": "fox train"}

    widths = "file,width\n1.jpg,640\n2.jpg,480"
    assert "'cat' by its folder, but '640' by a table" in reasons(read(widths, pictures=folders))["set.zip"]
    assert places(read(widths, pictures=folders, layout="split/class")) == folders


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("", "no label table names it"),
        ("8.jpg,,train", "line 3 of labels.csv gives it no label"),
        ("8.jpg,dog,train\n8.jpg,fox,train\n8.jpg,dog,train", "both 'dog' and 'fox'"),
        ("8.jpg,dog,holdout", "the split 'holdout'"),
        ("8.jpg,dog,train,old", "more cells than the header"),
        ('8.jpg,"do\ng",train', "printable"),
    ],
)
def test_a_bad_row_costs_only_its_own_picture(row, cause):
    intake = read(f"file,label,split\n007.jpg,cat,\n{row}")
    assert places(intake) == {"images/007.jpg": "cat"}
    assert cause in reasons(intake)["images/8.jpg"]


def test_a_slip_in_a_label_makes_no_class():
    labels = dict(enumerate(["Cat", "cat", "cat.", "Dog", "dog", "Dog", "a", "A"], start=11))
    intake = read("".join(f"{n}.jpg,{label}\n" for n, label in labels.items()), pictures=[f"{n}.jpg" for n in labels])
    assert list(places(intake).values()) == ["cat", "Dog", "Dog", "a", "A"]
    assert "'Cat' differs from 'cat'" in reasons(intake)["11.jpg"]


def test_rows_that_fit_no_picture_or_several_are_reported():
    intake = read("file,label\na/1.jpg,cat\n2.jpg,dog\nc/1.jpg,dog", pictures=["a/1.jpg", "a/2.jpg", "b/2.jpg"])
    assert places(intake) == {"a/1.jpg": "cat"}
    assert "fits 2 pictures" in reasons(intake)["b/2.jpg"]
    assert "'c/1.jpg' in line 4" in intake.warnings[0]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,breed,age\n7,cat,1\n8,dog,2", "'breed', 'age' as `label_column`"),
        ("a.csv", "file,cat,dog\n8.jpg,#N/A,1", "only 0 and 1 in 'cat'"),
        ("a.csv", "file,label,note\n8.jpg,,old", "gives it no label"),
        ("a.csv", "file,cat,dog\n8.jpg,1,1", "2 labels"),
        ("a.csv", "file,label\nother.jpg,cat", "names none of the pictures"),
        ("a.csv", "8,7\n7,8", "could name the pictures"),
        ("a.jsonl", '{"file": "8.jpg", "label": "a"}\n[', "line 2 is not a JSON object"),
        ("a.xlsx", zipped({"xl/workbook.xml": b""}), "CSV or JSON Lines only"),
    ],
)
def test_without_its_labels_the_folder_around_the_pictures_does_not_become_their_class(name, text, cause):
    intake = read(text, name)
    assert not intake.pictures
    assert cause in reasons(intake)["set.zip"]
    assert set(places(read(text, name, label="pet")).values()) == {"pet"}


def test_the_label_column_can_be_named():
    assert places(read("id,Breed,age\n7,cat,1\n8,dog,2", label_column="breed")) == EXPECTED


LABELS = st.text(st.sampled_from("ab ,;\t|\"'é猫=0"), max_size=8).map(lambda text: f"x{text}x".replace("\t", " "))


@given(st.lists(LABELS, min_size=1, max_size=5), st.permutations(["file", "label", "note"]), st.data())
def test_any_table_that_a_library_writes_is_read_back(labels, columns, data):
    expected = {f"{number}.jpg": label for number, label in enumerate(labels)}
    records = [{"file": name, "label": label, "note": data.draw(LABELS)} for name, label in expected.items()]
    text = io.StringIO()
    dialect = {
        "delimiter": data.draw(st.sampled_from(",;\t|")),
        "quoting": data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        "lineterminator": data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
    }
    writer = csv.DictWriter(text, columns, **dialect)
    writer.writeheader()
    writer.writerows(records)
    assert places(read(text.getvalue(), pictures=expected)) == expected
    assert places(read("\n".join(map(json.dumps, records)), "a.jsonl", expected)) == expected


PIECES = ["007.jpg", "8", "file", "label", "split", "train", "0", "1", *',;\t"\n\r\0/{}[]:', "\\ud800", '{"file":"8",']


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["a.csv", "a.jsonl"]))
def test_whatever_a_table_holds_each_picture_is_labelled_by_it_or_accounted_for(pieces, name):
    intake = read("".join(pieces), name)
    assert "images" not in places(intake).values()
    assert "set.zip" in reasons(intake) or places(intake).keys() | reasons(intake).keys() >= set(PICTURES)
