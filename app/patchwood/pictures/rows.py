"""The text of a CSV or JSON Lines file as rows of cells."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from patchwood.errors import InvalidInputError

# Between the items of a list that stands in one cell.
SEVERAL = "\N{UNIT SEPARATOR}"

_SEPARATORS = ",;\t|"
_MOST_KEYS = 100


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def csv_rows(text: str, names_picture: Callable[[str], object]) -> Iterator[Row]:
    """The rows that hold anything. The separator is the one by which most rows name a picture and say more."""

    def useful_rows(separator: str) -> int:
        return sum(len(row.cells) > 1 and any(map(names_picture, row.cells)) for row in _split(text, separator))

    separators = [separator for separator in _SEPARATORS if separator in text] or [","]
    return _split(text, max(separators, key=useful_rows) if len(separators) > 1 else separators[0])


def _split(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(reader.line_num, stripped)
    except csv.Error as error:
        raise InvalidInputError(f"line {reader.line_num} is not CSV ({error}); look for an unclosed quote") from None


def json_rows(text: str) -> Iterator[Row]:
    """A row for each object, and last a row with their keys, as line 0."""
    keys: dict[str, None] = {}
    for number, line in enumerate(io.StringIO(text, newline=""), start=1):
        if line.strip():
            record = _record(number, line)
            keys |= dict.fromkeys(record)
            if len(keys) > _MOST_KEYS:
                raise InvalidInputError(f"by line {number}, it has over {_MOST_KEYS} keys; keep the file and the label")
            yield Row(number, [_cell(record.get(key)) for key in keys])
    yield Row(0, list(keys))


def _record(number: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        example = '{"file_name": "1.jpg", "label": "dent"}'
        raise InvalidInputError(f"line {number} is not a JSON object; write one a line, such as {example}")
    return record


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list):
        return SEVERAL.join(item for item in value if isinstance(item, str))
    return value.strip() if isinstance(value, str) else ""
