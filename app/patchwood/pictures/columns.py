"""Which of a table's columns hold the file, the label and the split."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from patchwood.errors import InvalidInputError
from patchwood.pictures.lookup import Lookup
from patchwood.pictures.rows import SEVERAL, Row
from patchwood.pictures.splits import plain_split

_PICTURE = "(file|image|img|picture|photo)s?"
# Headings, the surest first. They are compared in lower case, by their letters and digits alone.
_FILE_HEADINGS = (f"({_PICTURE})*paths?", f"({_PICTURE})+(names?)?", f"({_PICTURE})+id(code)?", "name", "id")
_LABEL_HEADINGS = ("labels?", "(class|label|category|tag)(es|s)?(names?)?|categories|target")
_MOST_TITLE_ROWS = 50
_YES = re.compile(r"1(\.0*)?(e\+?0+)?|true", re.IGNORECASE)
_NO = re.compile(r"0(\.0*)?(e\+?0+)?|false", re.IGNORECASE)


class NoLabelsError(InvalidInputError):
    """The file says nothing about the pictures' labels, so it is no label table."""


class Columns(NamedTuple):
    header: Row | None
    file: int
    split: int | None
    # One column of labels, or a column of 0 and 1 for each class.
    labels: list[int]
    # Whether the table marks its labels as such, and they are not just what was left.
    is_sure: bool

    def body(self, rows: Sequence[Row]) -> Sequence[Row]:
        return _below(self.header, rows)

    def labels_in(self, row: Row) -> list[str]:
        if self.header and len(self.labels) > 1:
            labels = [self.header.cell(column) for column in self.labels if _YES.fullmatch(row.cell(column))]
        else:
            labels = [label for label in row.cell(self.labels[0]).split(SEVERAL) if label]
        return [unicodedata.normalize("NFC", label) for label in labels]


def find_columns(rows: Sequence[Row], lookup: Lookup, label_heading: str | None) -> Columns:
    header, file = _find_header(rows, lookup, label_heading)
    body = [row for row in _below(header, rows) if lookup.find(row.cell(file))]
    values: dict[int, set[str]] = defaultdict(set)
    for row in body:
        for column, cell in enumerate(row.cells):
            if cell:
                values[column].add(cell)
    # A column without a heading, such as pandas' row numbers, counts only if none has one.
    headings = {c: cell for c, cell in enumerate(header.cells) if cell} if header else dict.fromkeys(sorted(values), "")
    headings.pop(file, None)

    named = _label_columns(headings, label_heading)
    if label_heading and not named:
        raise InvalidInputError(f"it has no column '{label_heading}' beside the file's")
    filled = [column for column in headings if column in values]
    splits = (c for c in filled if _word(headings[c]) == "split" or all(map(plain_split, values[c])))
    split = next((column for column in splits if column not in named), None)
    others = [column for column in filled if column != split]

    flags = [c for c in others if all(_YES.fullmatch(cell) or _NO.fullmatch(cell) for cell in values[c])]
    if header and not label_heading and len(flags) == len(others) > 1:
        by_class = Columns(header, file, split, flags, is_sure=True)
        if not named or all(len(by_class.labels_in(row)) == 1 for row in body):
            return by_class
    labels = named or [column for column in others if not _best({column: headings[column]}, _FILE_HEADINGS)] or others
    if not labels:
        raise NoLabelsError("it names pictures, but has no column of labels")
    if len(labels) > 1:
        raise InvalidInputError(f"several of its columns could be the label; {_remedy(headings, labels, flags)}")
    return Columns(header, file, split, labels, is_sure=bool(named))


def _remedy(headings: dict[int, str], labels: list[int], flags: list[int]) -> str:
    if not any(headings.values()):
        return "give it the header `filename,label`"
    remedy = f"send one of {_listed(headings)} as `label_column`"
    odd = {column: headings[column] for column in labels if column not in flags}
    return f"{remedy}, or for a column a class, leave only 0 and 1 in {_listed(odd)}" if flags and odd else remedy


def _below(header: Row | None, rows: Sequence[Row]) -> Sequence[Row]:
    return [row for row in rows if row.line > (header.line if header else 0)]


def _find_header(rows: Sequence[Row], lookup: Lookup, label_heading: str | None) -> tuple[Row | None, int]:
    """The header, if there is one, and the column that names the pictures."""
    names: dict[int, set[str]] = defaultdict(set)
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell and cell not in names[column] and lookup.find(cell):
                names[column].add(cell)
    names = {column: cells for column, cells in names.items() if cells}
    if not names:
        raise NoLabelsError("it names none of the pictures")

    top = rows[:_MOST_TITLE_ROWS]
    for row in reversed(top):
        if known := _best({column: row.cell(column) for column in names}, _FILE_HEADINGS):
            return row, known[0]

    # Row numbers and numbered classes can pass for pictures' names, but not with an extension, nor as often.
    ranks = {column: (sum("." in cell for cell in cells), len(cells)) for column, cells in names.items()}
    best = max(ranks.values())
    file, *rivals = (column for column, rank in ranks.items() if rank == best)
    if rivals and not best[0]:
        raise InvalidInputError("several of its columns could name the pictures; give it the header `filename,label`")
    for row in top:
        if lookup.find(row.cell(file)):
            break
        if row.cell(file) and _label_columns(dict(enumerate(row.cells)), label_heading):
            return row, file
    return None, file


def _label_columns(headings: dict[int, str], wanted: str | None) -> list[int]:
    return _best(headings, [re.escape(_word(wanted))] if wanted else _LABEL_HEADINGS)


def _best(headings: dict[int, str], patterns: Sequence[str]) -> list[int]:
    """The columns whose headings match the first pattern that any matches."""
    words = {column: _word(heading) for column, heading in headings.items()}
    matches = ([column for column, word in words.items() if re.fullmatch(pattern, word)] for pattern in patterns)
    return next(filter(None, matches), [])


def _word(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


def _listed(headings: dict[int, str], most: int = 10) -> str:
    return ", ".join(f"'{heading[:40]}'" for heading in list(headings.values())[:most])
