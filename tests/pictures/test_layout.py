import pytest

from patchwood.errors import InvalidInputError
from patchwood.pictures.layout import clean_label, is_clutter, read_layout


@pytest.mark.parametrize(
    "places",
    [
        {"cat/1": ("cat", None), "dog/1": ("dog", None)},
        {"./cat/1": ("cat", None), "/dog/1": ("dog", None), "../../fox/1": ("fox", None)},
        {"my/data/cat/1": ("cat", None), "my/data/dog/1": ("dog", None), "cover": (None, None)},
        {"cat/monday/1": ("cat", None), "cat/2": ("cat", None), "dog/1": ("dog", None)},
        {"cat/1": ("cat", None), "cat/old/1": ("cat", None)},
        {"set/train/cat/1": ("cat", "train"), "set/Valid/cat/1": ("cat", "val"), "set/test/1": (None, None)},
        {"train/cat/1": ("cat", "train"), "test/cat/1": ("cat", "test"), "extra/1": (None, None)},
        {"train/cat/1": ("cat", "train"), "train/dog/1": ("dog", "train"), "unlabelled/1": (None, None)},
        {"set/train/cat/1": ("cat", "train"), "set/train/dog/1": ("dog", "train"), "other/1": (None, None)},
        {"train/1": ("train", None), "bus/1": ("bus", None)},
        {"train/train/1": ("train", "train"), "train/bus/1": ("bus", "train")},
    ],
)
def test_folders_give_labels_and_splits(places):
    assert read_layout(list(places)).places == list(places.values())


def test_system_files_are_clutter():
    names = ["a/.DS_Store", "__MACOSX/a/1.jpg", "a/Thumbs.db", ".ipynb_checkpoints/1.jpg", "./a/1.jpg"]
    assert [name for name in names if not is_clutter(name)] == ["./a/1.jpg"]


def test_labels_are_compared_in_nfc():
    assert clean_label("cafe\u0301 ") == "caf\u00e9"


@pytest.mark.parametrize("label", ["", " ", "\u200b", "a\nb", "a\x1b[0m", "x" * 201])
def test_labels_are_printable_and_bounded(label):
    with pytest.raises(InvalidInputError, match="printable"):
        clean_label(label)
