"""A figure beside its reference, and all of them as a file and as tables."""

import io
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field

from benchmarks import common

_NAME = "speed"


@dataclass(frozen=True)
class Row:
    """Less is always better. The target, if there is one, is a `ratio` of at most `limit`."""

    work: str
    value: float
    against: str
    reference: float
    limit: float | None = None
    unit: str = "ms"
    notes: Mapping[str, float] = field(default_factory=dict)

    @property
    def ratio(self) -> float:
        if self.reference == 0:
            return math.inf if self.value else 1
        return self.value / self.reference


def beside(work: str, times: Mapping[str, float], against: str, limit: float | None = None) -> Iterator[Row]:
    """A row for each of the other sides."""
    return (Row(f"{work}: {side}", ms, against, times[against], limit) for side, ms in times.items() if side != against)


def load() -> dict[str, list[Row]]:
    file = common.RESULTS / f"{_NAME}.json"
    saved = json.loads(file.read_text()) if file.exists() else {}
    return {name: [Row(**row) for row in rows] for name, rows in saved.items() if isinstance(rows, list)}


def save(sections: Mapping[str, list[Row]]) -> None:
    figures = {name: [asdict(row) for row in rows] for name, rows in sections.items()}
    with redirect_stdout(io.StringIO()):
        common.save(_NAME, json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 4)))


def show(rows: list[Row]) -> None:
    """Worst first: those with a target by how far they are from it, and then the others by their ratio."""
    header = ["Work", "Patchwood", "Against", "Ratio"]
    aimed = [(row, row.limit) for row in rows if row.limit is not None]
    aimed.sort(key=lambda pair: pair[0].ratio / max(pair[1], 1e-9), reverse=True)
    verdicts = [[*_cells(row), _times(limit), "met" if row.ratio <= limit else "MISSED"] for row, limit in aimed]
    common.print_table([*header, "At most", "Target"], verdicts)
    others = sorted((row for row in rows if row.limit is None), key=lambda row: row.ratio, reverse=True)
    common.print_table(header, [_cells(row) for row in others])


def _cells(row: Row) -> list[str]:
    notes = ", ".join(f"{name} {_number(value)}" for name, value in row.notes.items())
    return [
        f"{row.work} ({notes})" if notes else row.work,
        f"{_number(row.value)} {row.unit}",
        f"{row.against}, {_number(row.reference)} {row.unit}",
        _times(row.ratio),
    ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _times(ratio: float) -> str:
    return f"{_number(ratio)} = 1/{_number(1 / ratio)}" if 0 < ratio < 0.8 else _number(ratio)
