"""The commands that list, promote and move models."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from patchwood.cli.options import JsonFlag, ModelName, VersionOption
from patchwood.cli.output import percent, print_json, print_table, progress_bar, say, tell
from patchwood.client import Client
from patchwood.client.replies import Version
from patchwood.errors import ConflictError, InvalidInputError
from patchwood.naming import SUFFIX

_HEADINGS = ("model", "version", "aliases", "method", "features", "classes", "pictures", "accuracy", "made")


def models(
    model: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this model.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the models' versions, with their held-out accuracy."""
    with Client() as client:
        found = [client.model(model)] if model else list(client.models())
    if as_json:
        print_json(found[0] if model else found)
    elif found:
        print_table(_HEADINGS, (_row(own.name, version) for own in found for version in own.versions))
    else:
        tell("There are no models yet; `patchwood train FOLDER` makes one.")


def promote(
    model: ModelName,
    version: Annotated[int, typer.Argument(metavar="VERSION", help="Its number. An earlier one rolls back.")],
    alias: Annotated[str, typer.Option(help="The name to give it.")] = "active",
) -> None:
    """Make a version the one that answers."""
    with Client() as client:
        client.promote(model, version, alias=alias)
    say(f"Version {version} of '{model}' is now {alias}.")


def export(
    model: ModelName,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="The file to write or replace; - is stdout.", show_default=f"NAME{SUFFIX}"),
    ] = None,
    version: VersionOption = None,
) -> None:
    """Save a version as one file, with any pretrained weights inside."""
    target = output or model + SUFFIX
    if not output and Path(target).exists():
        raise ConflictError(f"{target} exists; pass `-o {target}` to replace it, or name another file")
    if target == "-" and sys.stdout.isatty():
        raise InvalidInputError("a model file is not text; send stdout to a file or a pipe")
    with Client() as client, progress_bar("Exporting") as advance:
        number = client.version(model, version).version
        client.export_model(model, sys.stdout.buffer if target == "-" else target, version=number, on_bytes=advance)
    if target != "-":
        say(f"Version {number} of '{model}' is in {target}.")


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An exported model.")],
    model: Annotated[str | None, typer.Option(help="The model to add it to.", show_default="the file's name")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add an exported file as a model's next version. It becomes active only as the first."""
    model = model or file.stem
    with Client() as client, progress_bar("Importing") as advance:
        version = client.import_model(model, file, on_bytes=advance)
    if as_json:
        print_json({"model": model, **dict(version)})
    else:
        say(f"Imported {describe_version(model, version)}.")


def describe_version(model: str, version: Version) -> str:
    state = "is active" if "active" in version.aliases else f"waits for `patchwood promote {model} {version.version}`"
    return f"version {version.version} of '{model}', which {state}"


def _row(model: str, version: Version) -> tuple[object, ...]:
    return (
        model,
        version.version,
        ",".join(version.aliases) or "-",
        version.method,
        version.features,
        len(version.labels),
        sum(version.pictures),
        percent(version.quality.accuracy),
        f"{version.created_at.astimezone():%Y-%m-%d %H:%M}",
    )
