"""The command line. Commands import what they need, so that `--help` is quick."""

import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from patchwood.errors import InvalidInputError, PatchwoodError, describe_faults
from patchwood.settings import PREFIX, Settings

app = typer.Typer(
    help="Learn to classify pictures from a few examples, on a CPU. Every setting is also a variable PATCHWOOD_*.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

StoreOption = Annotated[
    Path | None, typer.Option(help="The folder for pictures, jobs and models.", show_default="model_store")
]


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")] = None,
    store: StoreOption = None,
) -> None:
    """Run the API and its worker."""
    settings = _settings(host=host, port=port, store=store)
    _log_to_stderr()
    from patchwood.api import server

    server.serve(settings)


@app.command()
def worker(store: StoreOption = None, supervised: Annotated[bool, typer.Option(hidden=True)] = False) -> None:
    """Run a further worker on the same store."""
    from patchwood.service.worker import work

    _log_to_stderr()
    work(_settings(store=store), supervised=supervised)


@app.command()
def key(
    store: StoreOption = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace it. The old one stops working at once.")] = False,
) -> None:
    """Show the key that clients send as `Authorization: Bearer KEY`."""
    from patchwood.service.keys import Keys

    _log_to_stderr()
    keys = Keys(_settings(store=store))
    typer.echo(keys.rotate() if rotate else keys.full())


@app.command()
def weights(
    folder: Annotated[
        Path | None,
        typer.Argument(help="A folder with the weights. If it has none, it gets a copy for other machines."),
    ] = None,
    store: StoreOption = None,
) -> None:
    """Put the pretrained weights in the store ahead of time, so that training needs no network."""
    from patchwood.service.weights import fetch_weights
    from patchwood.store.folder import Store

    settings = _settings(store=store, weights=folder)
    with closing(Store(settings.store)) as opened:
        fetch_weights(opened, settings.weights)
    typer.echo(f"The weights are in the store {settings.store}" + (f", and in {folder}." if folder else "."))


@app.command()
def demo() -> None:
    """Start a server, train on drawn pictures, classify new ones, and end."""
    from patchwood.demo.tour import run_demo

    run_demo()


def main() -> None:
    try:
        app(prog_name="patchwood")
    except (PatchwoodError, OSError) as error:
        sys.exit(f"patchwood: {error}")


def _settings(**options: Any) -> Settings:
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = ({**fault, "loc": [f"{PREFIX}{fault['loc'][0]}".upper()]} for fault in error.errors())
        raise InvalidInputError(describe_faults(faults)) from None


def _log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("patchwood", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
