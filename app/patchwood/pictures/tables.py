"""Label tables, in CSV or JSON Lines: what their rows say about the pictures."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

import webencodings
from webencodings import Encoding

from patchwood.errors import InvalidInputError, TooLargeError, undecodable
from patchwood.pictures.columns import Columns, NoLabelsError, find_columns
from patchwood.pictures.files import File
from patchwood.pictures.layout import Place, folders_of, parts_of
from patchwood.pictures.lookup import Lookup, Lookups
from patchwood.pictures.rows import Row, csv_rows, json_rows
from patchwood.pictures.splits import Split, plain_split

_CSV = re.compile(r"\.(csv|tsv|tab)$|(labels?|annotations?)\.txt$", re.IGNORECASE)
_JSON_LINES = re.compile(r"\.(jsonl|ndjson)$", re.IGNORECASE)
_UNREAD = re.compile(r"\.(xlsx?|ods|numbers|parquet|json)$", re.IGNORECASE)


class Table(NamedTuple):
    file: File
    places: dict[File, Place]
    heading: str
    is_sure: bool
    warning: str | None


class Tables(NamedTuple):
    read: list[Table]
    failed: list[tuple[File, InvalidInputError]]


def is_table(name: str) -> bool:
    """Text has no signature, so here the name decides."""
    return any(pattern.search(name) for pattern in (_CSV, _JSON_LINES, _UNREAD))


def joined(first: Place | None, second: Place) -> Place:
    """What two rows say about one picture."""
    if first is None or first == second:
        return second
    if first.label is None or second.label is None:
        return max(first, second, key=lambda place: (place.is_contested, place.label is not None))
    if first.label == second.label and None in (first.split, second.split):
        return Place(first.label, first.split or second.split)
    differing = [f"'{own}' and '{other}'" for own, other in zip(first[:2], second[:2], strict=True) if own != other]
    return Place(None, problem=f"label tables give it both {differing[0]}; keep one row", is_contested=True)


@dataclass(frozen=True)
class TableReader:
    max_bytes: int
    max_rows: int
    encoding: str
    label_column: str | None

    def read(self, files: Iterable[File], pictures: Iterable[File]) -> Tables:
        tables, lookups = Tables([], []), Lookups(pictures)
        for file in files:
            try:
                tables.read.append(self._read(file, lookups.around(file)))
            except InvalidInputError as error:
                tables.failed.append((file, error.with_traceback(None)))

        # A competition's test table has its training table's columns, less the labels. What is left is no label.
        is_in_doubt = any(not isinstance(error, NoLabelsError) for _, error in tables.failed)
        if is_in_doubt or len({table.heading for table in tables.read}) > 1:
            doubt = InvalidInputError("it has no column `label`, and the other tables differ; send `label_column`")
            unsure = [(table.file, doubt) for table in tables.read if not table.is_sure]
            return Tables([table for table in tables.read if table.is_sure], tables.failed + unsure)
        return tables

    def _read(self, file: File, lookup: Lookup) -> Table:
        rows = self._rows(file, lookup)
        columns = find_columns(rows, lookup, self.label_column)
        split = _split_in_name(file.name)
        places: dict[File, Place] = {}
        absent, unclear = [], set()
        find = cache(lambda name: _in_split(lookup.find(name), split))
        for row in columns.body(rows):
            name = row.cell(columns.file)
            pictures = find(name)
            if len(pictures) == 1:
                places[pictures[0]] = joined(places.get(pictures[0]), _place(file, row, columns, split))
            elif not pictures:
                absent += [row] if name else []
            elif name not in unclear:
                unclear.add(name)
                problem = f"'{name}' in line {row.line} of {file.name} fits {len(pictures)} pictures; write its path"
                for picture in pictures:
                    places.setdefault(picture, Place(None, problem=problem))

        if not any(place.label for place in places.values()):
            example = next((f": {place.problem}" for place in places.values()), "")
            raise InvalidInputError(f"it gives no picture a label{example}")
        warning = None
        if absent:
            first = f"'{absent[0].cell(columns.file)[:100]}' in line {absent[0].line}"
            warning = f"{len(absent):,} of the rows in {file.name} name no picture of the upload, such as {first}"
        heading = columns.header.cell(columns.labels[0]).casefold() if columns.header else ""
        return Table(file, places, heading, columns.is_sure, warning)

    def _rows(self, file: File, lookup: Lookup) -> list[Row]:
        if _UNREAD.search(file.name):
            raise NoLabelsError("label tables are read as CSV or JSON Lines only; if it is one, save it so")
        if re.search("sample.?submission", file.name, re.IGNORECASE):
            raise NoLabelsError("a sample submission's labels are made up")
        if file.size > self.max_bytes:
            raise TooLargeError(f"it has {file.size:,} bytes, more than PATCHWOOD_MAX_TABLE_BYTES ({self.max_bytes:,})")
        try:
            # A byte order mark comes before the encoding that was named.
            text, _ = webencodings.decode(file.read(), Encoding(self.encoding, codecs.lookup(self.encoding)), "strict")
        except UnicodeError as error:
            raise InvalidInputError(
                f"{undecodable(error)}; save it as UTF-8, or send `table_encoding`: Excel writes cp1252 in western "
                "Europe and the Americas"
            ) from None
        found = json_rows(text) if _JSON_LINES.search(file.name) else csv_rows(text, lookup.find)
        rows = sorted(islice(found, self.max_rows + 2))
        if len(rows) > self.max_rows + 1:
            raise TooLargeError(f"it has more rows than PATCHWOOD_MAX_FILES ({self.max_rows:,})")
        return rows


def _split_in_name(name: str) -> Split | None:
    splits = set(filter(None, map(plain_split, re.split(r"[\W_]", parts_of(name)[-1]))))
    return splits.pop() if len(splits) == 1 else None


def _in_split(pictures: list[File], split: Split | None) -> list[File]:
    """Of pictures with one name, train.csv means that in the folder train."""
    if len(pictures) < 2 or split is None:
        return pictures
    return [picture for picture in pictures if split in map(plain_split, folders_of(picture.name))] or pictures


def _place(table: File, row: Row, columns: Columns, split: Split | None) -> Place:
    labels, split_cell = columns.labels_in(row), row.cell(columns.split)
    if columns.header and any(row.cells[len(columns.header.cells) :]):
        fault = "has more cells than the header; put quotes around a label that holds the separator"
    elif len(labels) != 1:
        fault = f"gives it {len(labels)} labels, and a picture has one" if labels else "gives it no label"
    elif split_cell and not plain_split(split_cell):
        fault = f"gives it the split '{split_cell[:40]}', which is none of train, val and test"
    else:
        return Place(labels[0], plain_split(split_cell) or split)
    return Place(None, problem=f"line {row.line} of {table.name} {fault}")
