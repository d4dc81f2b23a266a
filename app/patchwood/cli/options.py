"""The arguments that several commands take."""

from typing import Annotated

import typer

ModelName = Annotated[str, typer.Argument(metavar="NAME", help="The model.")]
VersionOption = Annotated[str | None, typer.Option(help="A version's number or alias.", show_default="active")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
