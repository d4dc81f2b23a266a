"""`patchwood train`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from patchwood.cli.exits import Exit
from patchwood.cli.models import describe_version
from patchwood.cli.options import JsonFlag
from patchwood.cli.output import counted, print_json, progress_bar, say, tell
from patchwood.cli.report import describe_quality
from patchwood.client import Client
from patchwood.client.client import UploadOptions
from patchwood.client.connection import checked_name
from patchwood.client.replies import Job, Receipt, Skipped
from patchwood.errors import InvalidInputError, printable
from patchwood.naming import Method

_SHOWN = 10
_ARCHIVE_ENDING = r"(?i)\.(zip|tgz|tar(\.\w+)?)$"
_EXISTING, _READING = "If the dataset holds other pictures or labels", "How the pictures are read"


def _reading(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel=_READING)


def train(
    source: Annotated[
        Path, typer.Argument(metavar="FOLDER_OR_ARCHIVE", help="One folder a class, or pictures and a label table.")
    ],
    model: Annotated[str | None, typer.Option(help="The model's name.", show_default="the folder's")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Where the pictures are kept.", show_default="the model's")
    ] = None,
    method: Annotated[Method, typer.Option(help="`auto` is the best that the server can do.")] = "auto",
    param: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter of the method.")] = None,
    seed: int = 0,
    activate: Annotated[bool, typer.Option(help="Make the new version the active one.")] = True,
    as_json: JsonFlag = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Make it just what the folder holds.", rich_help_panel=_EXISTING)
    ] = False,
    add: Annotated[
        bool, typer.Option("--add", help="Keep them, and add the new pictures.", rich_help_panel=_EXISTING)
    ] = False,
    layout: Annotated[str | None, _reading("The levels of folders, such as */class.")] = None,
    label_column: Annotated[str | None, _reading("The heading of a label table's labels.")] = None,
    name_encoding: Annotated[str | None, _reading("Of file names, if not UTF-8.")] = None,
    table_encoding: Annotated[str | None, _reading("Of label tables, if not UTF-8.")] = None,
) -> None:
    """Upload labelled pictures and train a version on them. Ctrl-C cancels the job."""
    if replace and add:
        raise InvalidInputError("pass only one of --replace and --add")
    model = _name_after(source) if model is None else checked_name(model)
    dataset, params = dataset or model, dict(map(_parse_param, param or []))
    options = UploadOptions(
        existing="replace" if replace else "keep" if add else "match",
        layout=layout,
        label_column=label_column,
        name_encoding=name_encoding,
        table_encoding=table_encoding,
    )
    with Client() as client:
        with progress_bar("Uploading") as advance:
            receipt = client.upload(dataset, source, on_bytes=advance, **options)
        _tell_of_upload(dataset, receipt)
        try:
            with progress_bar("Training") as advance:
                job = client.train(
                    dataset,
                    model=model,
                    method=method,
                    params=params,
                    seed=seed,
                    activate=activate,
                    on_job=lambda job: advance(job.progress, 1, f"Training: {job.stage}"),
                )
        except KeyboardInterrupt as interrupt:
            tell("; ".join(["patchwood: interrupted", *getattr(interrupt, "__notes__", [])]))
            raise typer.Exit(Exit.INTERRUPTED) from None
        _show_result(client, model, job, receipt, as_json)


def _name_after(source: Path) -> str:
    try:
        return checked_name(re.sub(_ARCHIVE_ENDING, "", source.absolute().name))
    except InvalidInputError as error:
        raise InvalidInputError(f"{error}; name the model with --model") from None


def _parse_param(text: str) -> tuple[str, Any]:
    name, sign, value = text.partition("=")
    if not sign:
        raise InvalidInputError(f"--param takes NAME=VALUE, such as trees=10, not {text!r}")
    try:
        return name, json.loads(value, parse_constant=str)
    except ValueError:
        return name, value


def _tell_of_upload(dataset: str, receipt: Receipt) -> None:
    _tell_of_files("Skipped", receipt.skipped)
    _tell_of_files("Conflict:", receipt.conflicts)
    for warning in receipt.warnings:
        tell(f"Warning: {warning}")
    pictures, classes = counted(sum(receipt.classes.values()), "picture"), counted(len(receipt.classes), "class")
    change = f"added {receipt.added:,} from {receipt.layout}" + f", removed {receipt.removed:,}" * bool(receipt.removed)
    tell(f"The dataset '{dataset}' has {pictures} in {classes}; {change}.")


def _tell_of_files(heading: str, files: list[Skipped]) -> None:
    for file in files[:_SHOWN]:
        tell(printable(f"{heading} {file.file}: {file.reason}"))
    if len(files) > _SHOWN:
        tell(f"{heading} {len(files) - _SHOWN:,} more, which --json lists.")


def _show_result(client: Client, model: str, job: Job, receipt: Receipt, as_json: bool) -> None:
    version = client.version(model, job.version)
    for warning in version.quality.warnings:
        tell(f"Warning: {warning}")
    if job.notice:
        tell(f"Notice: it was {job.notice}.")
    if as_json:
        print_json({"model": model, **dict(version), "upload": receipt})
        return
    say(f"Trained {describe_version(model, version)}.")
    say(describe_quality(version.quality))
