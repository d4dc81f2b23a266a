"""The picture that a table's cell names."""

import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from patchwood.pictures.files import File
from patchwood.pictures.layout import parts_of

_MOST_PARTS = 32
_LAST = chr(sys.maxunicode)


class Lookup:
    """Finds pictures by their whole path or its end, in any letter case, with or without the extension."""

    def __init__(self, paths: dict[File, str]) -> None:
        self._paths = paths
        self._found: dict[str, list[File]] = {}
        self._by_ending: dict[int, dict[str, list[File]]] = {}
        self._by_path: dict[str, list[File]] = defaultdict(list)
        for picture, path in paths.items():
            self._by_path[path.casefold()].append(picture)

    def find(self, cell: str) -> list[File]:
        """The best matches: none, one, or several if the cell cannot tell them apart."""
        if cell not in self._found and (found := self._search(parts_of(cell)[-_MOST_PARTS:])):
            self._found[cell] = found
        return self._found.get(cell, [])

    def _search(self, parts: tuple[str, ...]) -> list[File]:
        if not parts:
            return []
        path = "/".join(parts)
        # The cell may also hold more of the path than the upload does, such as a drive or an address.
        ends = ("/".join(parts[start:]).casefold() for start in range(1, len(parts)))
        found = (
            self._by_path.get(path.casefold())
            or self._endings(len(parts)).get(_unpadded(path.casefold()))
            or next(filter(None, map(self._by_path.get, ends)), [])
        )
        return [picture for picture in found if _ends_with(self._paths[picture], path)] or found

    def _endings(self, length: int) -> dict[str, list[File]]:
        if length not in self._by_ending:
            endings = self._by_ending[length] = defaultdict(list)
            for picture, path in self._paths.items():
                if len(parts := path.casefold().split("/")) >= length:
                    ending = "/".join(parts[-length:])
                    for key in {_unpadded(ending), _unpadded(_stem(ending))}:
                        endings[key].append(picture)
        return self._by_ending[length]


class Lookups:
    """A table speaks for the pictures in its own folder and below. If there are none, it speaks for all."""

    def __init__(self, pictures: Iterable[File]) -> None:
        self._pictures = pictures
        self._by_folder: dict[str, Lookup] = {}

    def around(self, table: File) -> Lookup:
        folder = "".join(f"{part}/" for part in parts_of(table.name)[:-1])
        start, end = (bisect_left(self._sorted, bound, key=lambda item: item[0]) for bound in (folder, folder + _LAST))
        if start == end:
            folder, start, end = "", 0, len(self._sorted)
        if folder not in self._by_folder:
            paths = {picture: path.removeprefix(folder) for path, picture in self._sorted[start:end]}
            self._by_folder[folder] = Lookup(paths)
        return self._by_folder[folder]

    @cached_property
    def _sorted(self) -> list[tuple[str, File]]:
        return sorted((("/".join(parts_of(own.name)), own) for own in self._pictures), key=lambda item: item[0])


def _ends_with(path: str, ending: str) -> bool:
    return any(f"/{form}".endswith(f"/{ending}") for form in (path, _stem(path)))


def _stem(path: str) -> str:
    stem, dot, extension = path.rpartition(".")
    return stem if dot and "/" not in extension else path


def _unpadded(name: str) -> str:
    """Spreadsheets drop the zeros before a number."""
    return name.lstrip("0") if name.isdigit() else name
