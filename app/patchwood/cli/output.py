"""Data goes to stdout, and all else to stderr. Labels and file names stay text in both."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer
from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from patchwood.errors import printable

# Takes the work done, the work in all, and perhaps a new title.
Advance = Callable[..., None]

# Spreadsheets in East Asian locales also take the full-width forms.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def say(line: str = "") -> None:
    typer.echo(printable(line))


def tell(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def print_json(value: object) -> None:
    typer.echo(json.dumps(to_jsonable_python(value)))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line for each row, never wrapped or cut, so that `grep` finds it whole."""
    lines = [[printable(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.secho("  ".join(cells).rstrip(), bold=line is lines[0] or None)


def print_csv(columns: Sequence[str], rows: Iterable[dict[str, object]]) -> None:
    """Each row is written as it comes."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    for row in rows:
        writer.writerow(_csv_cell(row.get(column)) for column in columns)
        sys.stdout.flush()


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return json.dumps(value) if isinstance(value, bool) else value


@contextmanager
def progress_bar(title: str, *, hidden: bool = False) -> Iterator[Advance]:
    """It shows only on a terminal, and leaves nothing behind."""
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=hidden or not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(title, total=None)

        def advance(done: float, total: float, title: str = title) -> None:
            # A finished task's clock stops, though the server is still at work.
            bar.update(task, completed=min(done, 0.999 * total), total=total or None, description=printable(title))

        yield advance
