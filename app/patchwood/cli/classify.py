"""`patchwood classify`."""

import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from patchwood.cli.exits import Exit
from patchwood.cli.importing import importing
from patchwood.cli.options import JsonFlag, VersionOption
from patchwood.cli.output import percent, print_csv, print_json, print_table, progress_bar, tell
from patchwood.client import Answer, Client, Refusal
from patchwood.client.batches import Result
from patchwood.client.sources import Source, each_picture
from patchwood.errors import InvalidInputError
from patchwood.naming import SUFFIX

_CSV_COLUMNS = ("file", "label", "confidence", "unknown", "subcategory", "error")


def classify(
    model: Annotated[
        str,
        typer.Argument(metavar="NAME_OR_FILE", help="A model on the server, or an exported file, which needs none."),
    ],
    paths: Annotated[list[str], typer.Argument(metavar="FILE_OR_FOLDER...", help="Pictures, or folders of them.")],
    version: VersionOption = None,
    as_json: JsonFlag = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, row by row.")] = False,
) -> None:
    """Label pictures. A file that cannot be labelled gets an error of its own, and the exit code is then 3."""
    if as_json and as_csv:
        raise InvalidInputError("pass only one of --json and --csv")
    if not (pictures := list(each_picture(paths))):
        raise InvalidInputError(f"there are no files in {', '.join(paths)}")
    refused = 0

    def results() -> Generator[Result, None, None]:
        nonlocal refused
        with progress_bar("Classifying", hidden=as_csv and sys.stdout.isatty()) as advance:
            for done, result in enumerate(unread, 1):
                refused += isinstance(result, Refusal)
                advance(done, len(pictures))
                yield result

    with ExitStack() as stack:
        if Path(model).is_file() or model.endswith(SUFFIX):
            unread = _classify_here(model, pictures, version)
        else:
            unread = stack.enter_context(Client()).classify_many(model, pictures, version=version)
        shown = stack.enter_context(closing(results()))
        if as_csv:
            print_csv(_CSV_COLUMNS, map(dict, shown))
        elif as_json:
            _print_as_the_api_does(model, list(shown))
        else:
            print_table(("file", "label", "confidence", "note"), map(_row, shown))
    if refused:
        tell(f"patchwood: {refused:,} of {len(pictures):,} files could not be classified")
        raise typer.Exit(Exit.SOME_REFUSED)


def _classify_here(model: str, pictures: list[Source], version: str | None) -> Iterator[Result]:
    if version is not None:
        raise InvalidInputError(f"{model} is a file, which holds one version; leave out --version")
    with importing():
        from patchwood.local import load
        from patchwood.pictures.decode import take_over_pillow

    take_over_pillow()
    return load(model).classify_many(pictures)


def _print_as_the_api_does(model: str, results: list[Result]) -> None:
    version = next((result.version for result in results if isinstance(result, Answer)), None)
    print_json(
        {"model": model, "version": version, "results": [own.model_dump(exclude={"version"}) for own in results]}
    )


def _row(result: Result) -> tuple[str, ...]:
    if isinstance(result, Refusal):
        return result.file, "-", "-", f"error: {result.error}"
    note = "unknown" if result.unknown else "" if result.subcategory is None else f"sub-category {result.subcategory}"
    return result.file, result.label, percent(result.confidence), note
