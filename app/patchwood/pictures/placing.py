"""A label and a split for each picture of an archive, from its tables, its folders or the user."""

from collections.abc import Sequence
from typing import NamedTuple

from patchwood.errors import InvalidInputError
from patchwood.pictures.columns import NoLabelsError
from patchwood.pictures.files import File
from patchwood.pictures.layout import Folders, Layout, Place, find_layout, find_splits, folders_of
from patchwood.pictures.tables import Tables, joined

LOOSE = "loose pictures"
_TABLE = "label table"


class Placing(NamedTuple):
    places: dict[File, Place]
    layouts: set[str]
    warning: str | None = None


def place_pictures(pictures: Sequence[File], tables: Tables, label: str | None, *, has_folders: bool) -> Placing:
    """Tables come first, then class folders, then the user's `label`. Where these leave doubt, nothing is placed."""
    folders = {picture: folders_of(picture.name) if has_folders else () for picture in pictures}
    paths = set(folders.values())
    listed: dict[File, Place] = {}
    for table in tables.read:
        for picture in table.places.keys() & folders.keys():
            listed[picture] = joined(listed.get(picture), table.places[picture])

    layout = _layout(paths, label, has_table=bool(listed))
    by_path = {path: layout.place(path) for path in paths}
    places = {picture: by_path[path] for picture, path in folders.items()}
    has_classes = len({place.label for place in by_path.values()} - {None}) > 1

    if listed or (tables.read and not has_classes):
        return _by_tables(places, listed, tables, label, layout.name if has_classes else None)
    _check_unread_tables(tables, has_classes=has_classes, has_label=label is not None)
    if label is not None and not has_classes:
        return Placing({picture: Place(label, place.split) for picture, place in places.items()}, {LOOSE})
    return _filled(Placing(places, {layout.name}, _warn_of_subfolders(paths, layout)), label)


def place_by_layout(pictures: Sequence[File], layout: Layout, label: str | None) -> Placing:
    """As the user has said, with no regard for tables."""
    places = {picture: layout.place(folders_of(picture.name)) for picture in pictures}
    return _filled(Placing(places, {layout.name}), label)


def _layout(paths: set[Folders], label: str | None, *, has_table: bool) -> Layout:
    if all(label in path for path in paths):
        # All lie within a folder that is called like the label. That is their class, even if it is "test".
        return Layout(None, find_splits({tuple("" if name == label else name for name in path) for path in paths}))
    try:
        return find_layout(paths)
    except InvalidInputError:
        if not has_table:
            raise
        return Layout(None, find_splits(paths))


def _by_tables(
    by_folders: dict[File, Place], listed: dict[File, Place], tables: Tables, label: str | None, classes: str | None
) -> Placing:
    """`classes` names the folders' layout, if they look like several classes."""
    differing = [
        picture
        for picture, by_folder in by_folders.items()
        if by_folder.label and listed.get(picture, by_folder).label not in (None, by_folder.label)
    ]
    if classes and differing and not all(table.is_sure for table in tables.read):
        picture = differing[0]
        raise InvalidInputError(
            f"{picture.name} is '{by_folders[picture].label}' by its folder, but '{listed[picture].label}' by a table; "
            "name the table's column `label` or send `label_column`, or send `layout` to go by the folders"
        )

    places, layouts = {}, {_TABLE}
    for picture, by_folder in by_folders.items():
        if picture in listed:
            places[picture] = listed[picture]._replace(split=listed[picture].split or by_folder.split)
        elif classes and by_folder.label and not differing:
            places[picture] = by_folder
            layouts.add(classes)
        else:
            places[picture] = Place(label, by_folder.split, "no label table names it")
            layouts |= {LOOSE} if label else set()
    return Placing(places, layouts)


def _check_unread_tables(tables: Tables, *, has_classes: bool, has_label: bool) -> None:
    """If the labels may be in a table that could not be read, going by the folders would store wrong ones."""
    if has_label and not has_classes:
        return
    for file, error in sorted(tables.failed, key=lambda failure: isinstance(failure[1], NoLabelsError)):
        if not has_classes or not isinstance(error, NoLabelsError):
            instead = "`layout`" if has_classes else "`label`"
            raise InvalidInputError(f"no labels were read from {file.name}: {error}. To do without it, send {instead}")


def _filled(placing: Placing, label: str | None) -> Placing:
    """Give the user's label to the pictures that have none."""
    if label is not None:
        for picture, place in placing.places.items():
            if place.label is None:
                placing.places[picture] = Place(label, place.split)
                placing.layouts.add(LOOSE)
    return placing


def _warn_of_subfolders(paths: set[Folders], layout: Layout) -> str | None:
    if layout.classes is None or layout.splits == layout.classes + 1:
        return None
    inner = layout._replace(classes=layout.classes + 1)
    if len({inner.place(path).label for path in paths} - {None}) < 2:
        return None
    return f"folders inside the class folders were passed over; if those are the classes, send `layout={inner.pattern}`"
