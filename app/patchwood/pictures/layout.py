"""What an archive's folders say about its pictures: their labels and splits."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from patchwood.errors import InvalidInputError, printable
from patchwood.pictures.splits import Split as Split
from patchwood.pictures.splits import plain_split, split_name

LONGEST_LABEL = 200
LAYOUT_PATTERN = r"^(\*/)*(class|split/(\*/)*class|class/(\*/)*split)$"

_DEEPEST_FOLDER = 32
_SYSTEM_NAMES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_HIDDEN_NAMES = {"@eadir", "$recycle.bin", "__pycache__"}

Folders = tuple[str, ...]


class Place(NamedTuple):
    """What is known of one picture. Without a label, `problem` says why."""

    label: str | None
    split: Split | None = None
    problem: str | None = None
    is_contested: bool = False


class Layout(NamedTuple):
    """The depths of the class folders and of the split folders, counted from the archive's top."""

    classes: int | None
    splits: int | None = None

    @classmethod
    def parse(cls, pattern: str) -> "Layout":
        """Read a pattern that matches `LAYOUT_PATTERN`, such as `*/split/class`."""
        roles = pattern.split("/")
        return cls(roles.index("class"), roles.index("split") if "split" in roles else None)

    @property
    def pattern(self) -> str:
        roles = {depth: role for depth, role in zip(self, ("class", "split"), strict=True) if depth is not None}
        return "/".join(roles.get(depth, "*") for depth in range(max(roles, default=0) + 1))

    @property
    def name(self) -> str:
        return "class folders" if self.splits is None else "split and class folders"

    def place(self, folders: Folders) -> Place:
        split = split_at(folders, self.splits)
        if self.classes is None:
            read_as = "its folder is read as a split; " if split else ""
            return Place(None, split, f"{read_as}send `label`, or pack class folders or a label table")
        lacks_split = self.splits is not None and self.splits < self.classes and split is None
        if lacks_split or len(folders) <= self.classes:
            return Place(None, split, f"it lies outside the class folders, which are laid out as {self.pattern}")
        return Place(folders[self.classes], split)


def clean_label(text: str) -> str:
    """Return the label in the form in which labels are compared."""
    label = unicodedata.normalize("NFC", text).strip()
    # Joiners and the like (category Cf) are part of ordinary writing in many scripts, but show nothing alone.
    if (
        len(label) > LONGEST_LABEL
        or printable(label) != label
        or all(unicodedata.category(letter) in ("Cf", "Zs") for letter in label)
    ):
        raise InvalidInputError(f"a label is 1 to {LONGEST_LABEL} printable characters, not {text[:60]!r}")
    return label


def parts_of(name: str) -> tuple[str, ...]:
    """The folders and the file in a name, with accents composed as they are outside macOS."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def folders_of(name: str) -> Folders:
    return parts_of(name)[:-1][:_DEEPEST_FOLDER]


def is_system_file(name: str) -> bool:
    """Whether Windows or macOS keeps its own notes in the file."""
    return any(part.startswith("._") or part.lower() in _SYSTEM_NAMES for part in parts_of(name))


def is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part.lower() in _HIDDEN_NAMES for part in parts_of(name))


def split_at(folders: Folders, depth: int | None) -> Split | None:
    found = split_name(folders[depth]) if depth is not None and depth < len(folders) else None
    return found.split if found else None


def find_splits(paths: Collection[Folders]) -> int | None:
    """The depth at which a folder holds two or more splits or, failing that, a split and nothing else."""
    children: dict[Folders, set[str]] = defaultdict(set)
    for path in paths:
        for depth, folder in enumerate(path):
            children[path[:depth]].add(folder)
    several = [len(parent) for parent, names in children.items() if _has_several_splits(names)]
    alone = [len(parent) for parent, names in children.items() if all(map(plain_split, names))]
    return min(several or alone, default=None)


def find_layout(paths: Collection[Folders]) -> Layout:
    """Find the classes among the folders that hold pictures, or say which layouts there are to choose from."""
    splits = find_splits(paths)
    if splits is None:
        layout = Layout(_class_depth(paths, 0))
        _check_for_lone_train(paths, layout)
        return layout

    in_splits = [path for path in paths if split_at(path, splits)]
    above, below = _fork({path[:splits] for path in in_splits}), _class_depth(in_splits, splits + 1)
    if above is not None:
        if below is not None and len(_names_at(in_splits, below)) > 1:
            raise _ambiguous("around the splits or inside them", Layout(above, splits), Layout(below, splits))
        return Layout(above, splits)
    if below is None and any(path[splits:] for path in set(paths) - set(in_splits)):
        raise _ambiguous("all the folders, even those named like splits", Layout(splits))
    if below is None and (around := _fork({path[:splits] for path in paths})) is not None:
        raise _ambiguous("around the folders that are named like splits", Layout(around), Layout(around, splits))
    return Layout(below, splits)


def _has_several_splits(names: Iterable[str]) -> bool:
    by_prefix = defaultdict(set)
    for found in filter(None, map(split_name, names)):
        by_prefix[found.prefix].add(found.split)
    return any(len(splits) > 1 for splits in by_prefix.values())


def _names_at(paths: Iterable[Folders], depth: int) -> set[str]:
    return {path[depth] for path in paths if depth < len(path)}


def _fork(paths: Collection[Folders], start: int = 0) -> int | None:
    """The first depth with several names. Folders that only repeat their parents', as unpacking leaves, are none."""
    for depth in range(start, max(map(len, paths), default=0)):
        repeats = depth > 0 and all(path[depth] == path[depth - 1] for path in paths if depth < len(path))
        if len(_names_at(paths, depth)) > 1 and not repeats:
            return depth
    return None


def _class_depth(paths: Collection[Folders], start: int) -> int | None:
    """The first depth with several folders. If there is none, the one class is the first folder with pictures."""
    fork = _fork(paths, start)
    return fork if fork is not None else min((len(path) - 1 for path in paths if len(path) > start), default=None)


def _check_for_lone_train(paths: Collection[Folders], layout: Layout) -> None:
    """Beside other folders, a "train" with pictures of its own is a class. One with only folders may be either."""
    if layout.classes is None:
        return
    for depth in range(layout.classes, layout.classes + 2):
        inside = [path for path in paths if depth < len(path) and plain_split(path[depth]) == "train"]
        if len(_names_at(inside, depth + 1)) > 1 and all(len(path) > depth + 1 for path in inside):
            train = "/".join(inside[0][: depth + 1])
            raise _ambiguous(f"at the top or inside '{train}'", layout, Layout(depth + 1, depth))


def _ambiguous(where: str, *layouts: Layout) -> InvalidInputError:
    choices = " or ".join(f"`layout={layout.pattern}`" for layout in layouts)
    return InvalidInputError(f"the layout is ambiguous: the classes may be {where}; if so, send {choices}")
