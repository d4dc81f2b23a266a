"""What an archive's folders say about its pictures: their labels and splits."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from patchwood.errors import InvalidInputError

Split = Literal["train", "val", "test"]

LONGEST_LABEL = 200
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}
_WHERE_IN_SPLITS = "folders named train, val or test are read as splits, so put it in one as SPLIT/CLASS/picture"
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")

_Folders = tuple[str, ...]


class Place(NamedTuple):
    """Where one picture lies. Outside the class folders, it has no label."""

    label: str | None
    split: Split | None = None


class Layout(NamedTuple):
    name: str
    places: list[Place]
    remedy: str = "send `label`, or an archive of class folders"  # For a picture without a label.


def clean_label(text: str) -> str:
    """Return the label in the form in which labels are compared."""
    label = unicodedata.normalize("NFC", text).strip()
    # Joiners and the like (category Cf) are part of ordinary writing in many scripts, but show nothing alone.
    categories = {unicodedata.category(letter) for letter in label}
    if categories & {"Cc", "Cs", "Zl", "Zp"} or categories <= {"Cf", "Zs"} or len(label) > LONGEST_LABEL:
        raise InvalidInputError(f"a label is 1 to {LONGEST_LABEL} printable characters, not {text[:60]!r}")
    return label


def is_clutter(name: str) -> bool:
    """Whether a system or an editor put the file there, not the user."""
    parts = PurePosixPath(name).parts
    return any((part.startswith(".") and part != "..") or part.lower() in _SYSTEM_NAMES for part in parts)


def is_table(name: str) -> bool:
    return name.lower().endswith(_TABLE_SUFFIXES)


def read_layout(names: Sequence[str]) -> Layout:
    """Place the named pictures, which lie in `[wrappers/][split/]class/[anything/]`."""
    paths = [folders_of(name) for name in names]
    if (root := _parent_of_training_classes(paths)) is not None:
        paths = [path[len(root) :] if path[: len(root)] == root else () for path in paths]
    while _is_wrapped(paths):
        paths = [path[1:] for path in paths]

    tops = {path[0].lower() for path in paths if path}
    splits = tops & _SPLITS.keys()
    # Among other folders, a lone "train" that holds no classes is a class itself.
    if root is not None or (splits and (splits == tops or len(splits) > 1)):
        return Layout("split and class folders", [_place_in_split(path) for path in paths], _WHERE_IN_SPLITS)
    return Layout("class folders", [Place(path[0] if path else None) for path in paths])


def folders_of(name: str) -> _Folders:
    return tuple(part for part in PurePosixPath(name).parent.parts if part.strip("/."))


def _parent_of_training_classes(paths: list[_Folders]) -> _Folders | None:
    """The folder that holds a "train" with several subfolders, if there is just one such."""
    subfolders = defaultdict(set)
    for path in paths:
        for depth, folder in enumerate(path[:-1]):
            if _SPLITS.get(folder.lower()) == "train":
                subfolders[path[:depth]].add(path[depth + 1])
    parents = [parent for parent, names in subfolders.items() if len(names) > 1]
    return parents[0] if len(parents) == 1 else None


def _is_wrapped(paths: list[_Folders]) -> bool:
    """Whether there is a single top folder, and it is neither a split nor the only class."""
    inside = [path for path in paths if path]
    tops = {path[0] for path in inside}
    if len(tops) != 1 or tops.pop().lower() in _SPLITS:
        return False
    subfolders = {path[1] for path in inside if len(path) > 1}
    return len(subfolders) > 1 or all(len(path) > 1 for path in inside)


def _place_in_split(path: _Folders) -> Place:
    if len(path) < 2 or path[0].lower() not in _SPLITS:
        return Place(None)
    return Place(path[1], _SPLITS[path[0].lower()])
