import pytest

from patchwood.errors import InvalidInputError
from patchwood.pictures.layout import clean_label
from tests.pictures.packing import places, reasons, take_zip

LAYOUTS = {
    "classes": {"cat/1": "cat", "dog/1": "dog"},
    "names that point elsewhere": {"./cat/1": "cat", "/dog/1": "dog", "../../fox/1": "fox"},
    "wrapped": {"my/data/cat/1": "cat", "my/data/dog/1": "dog", "cover": None, "my/cover": None},
    "nested": {"cat/monday/1": "cat", "cat/2": "cat", "dog/1": "dog"},
    "one class": {"cat/1": "cat", "cat/old/1": "cat"},
    "accents as macOS stores them": {"set/cafe\u0301/1": "café", "set/café/2": "café"},
    "splits": {"set/train/cat/1": "cat train", "set/Valid/dog/1": "dog val", "set/test/1": None},
    "splits and more": {"train/cat/1": "cat train", "test/cat/1": "cat test", "extra/cat/1": None},
    "only train": {"set/train/cat/1": "cat train", "set/train/dog/1": "dog train", "other/1": None},
    "splits inside classes": {"cat/train/1": "cat train", "cat/test/1": "cat test", "dog/train/1": "dog train"},
    "a folder between": {"train/images/cat/1": "cat train", "val/images/dog/1": "dog val"},
    "longer names": {"training_set/cat/1": "cat train", "test1/dog/1": "dog test"},
    "doubled": {"s_train/s_train/cat/1": "cat train", "s_test/s_test/dog/1": "dog test", "s_new/s_new/1": None},
    "wrapped in test": {"test/train/cat/1": "cat train", "test/val/dog/1": "dog val"},
    "the class train": {"train/1": "train", "train/steam/1": "train", "train/diesel/1": "train", "bus/1": "bus"},
    "the class train in splits": {"train/train/1": "train train", "train/bus/1": "bus train", "val/bus/1": "bus val"},
    "classes that sound like splits": {"blood test/1": "blood test", "steam train/1": "steam train"},
    "valid and invalid": {"valid/1": "valid", "invalid/1": "invalid"},
}


@pytest.mark.parametrize("expected", LAYOUTS.values(), ids=LAYOUTS)
def test_folders_give_labels_and_splits(expected):
    intake = take_zip(expected)
    assert places(intake) == {name: place for name, place in expected.items() if place}
    assert reasons(intake).keys() == {name for name, place in expected.items() if not place}


@pytest.mark.parametrize(
    "choices",
    [
        {
            "class": {"train/steam/1": "train", "train/diesel/1": "train", "bus/1": "bus"},
            "split/class": {"train/steam/1": "steam train", "train/diesel/1": "diesel train"},
        },
        {
            "class/split": {"a/train/x/1": "a train", "b/test/y/1": "b test"},
            "*/split/class": {"a/train/x/1": "x train", "b/test/y/1": "y test"},
        },
        {"class": {"train/1": "train", "test/1": "test", "bus/1": "bus"}},
        {"class/split": {"cat/1": "cat", "cat/test/1": "cat test", "dog/1": "dog"}},
    ],
)
def test_an_ambiguous_layout_is_refused_with_choices_that_work(choices):
    names = next(iter(choices.values()))
    intake = take_zip(names)
    assert not intake.pictures
    for layout, expected in choices.items():
        assert f"`layout={layout}`" in reasons(intake)["set.zip"]
        assert places(take_zip(names, layout=layout)) == expected


def test_folders_inside_classes_are_not_passed_over_in_silence():
    names = ["monday/cat/1", "monday/dog/1", "friday/cat/1"]
    assert "`layout=*/class`" in take_zip(names).warnings[0]
    assert list(places(take_zip(names, layout="*/class")).values()) == ["cat", "dog", "cat"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("dog", {"photos/1": "dog"}),
        ("dog", {"train/1": "dog train", "test/1": "dog test"}),
        ("dog", {"cat/1": "cat", "fox/1": "fox", "1": "dog"}),
        ("dog", {"dog/left/1": "dog", "dog/right/1": "dog"}),
        ("test", {"test/1": "test"}),
    ],
)
def test_a_label_yields_only_to_class_folders(label, expected):
    assert places(take_zip(expected, label=label)) == expected


def test_files_that_are_not_the_users_pictures_make_no_class():
    system = dict.fromkeys(["cat/.DS_Store", "__MACOSX/cat/._1", "cat/Thumbs.db", "desktop.ini", ".git/HEAD"], b"x")
    hidden = [".ipynb_checkpoints/1", "cat/@eaDir/1"]
    intake = take_zip(["set/cat/1", "set/dog/1", *hidden], system | {"docs/notes.txt": b"hello"})
    assert list(places(intake).values()) == ["cat", "dog"]
    assert intake.ignored == len(system)
    assert reasons(intake).keys() == {*hidden, "docs/notes.txt"}


def test_labels_are_compared_in_nfc():
    assert clean_label("cafe\u0301 ") == "caf\u00e9"


@pytest.mark.parametrize("label", ["", " ", "\u200b", "a\nb", "a\x1b[0m", "a\u202eb", "x" * 201])
def test_labels_are_printable_and_bounded(label):
    with pytest.raises(InvalidInputError, match="printable"):
        clean_label(label)
