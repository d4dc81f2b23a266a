"""The commands that run a server or work on its store. Each imports what it needs, so that the others start quickly."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from patchwood.errors import configured
from patchwood.settings import Settings

StoreOption = Annotated[
    Path | None, typer.Option(help="The folder for pictures, jobs and models.", show_default="model_store")
]


def serve(
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")] = None,
    store: StoreOption = None,
) -> None:
    """Run the API and its worker."""
    settings = configured(Settings, host=host, port=port, store=store)
    _log_to_stderr()
    from patchwood.api import server

    server.serve(settings)


def worker(store: StoreOption = None, supervised: Annotated[bool, typer.Option(hidden=True)] = False) -> None:
    """Run a further worker on the same store."""
    from patchwood.service.worker import work

    _log_to_stderr()
    work(configured(Settings, store=store), supervised=supervised)


def key(
    store: StoreOption = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace it. The old one stops working at once.")] = False,
) -> None:
    """Show the key that clients send as `Authorization: Bearer KEY`."""
    from patchwood.service.keys import Keys

    _log_to_stderr()
    keys = Keys(configured(Settings, store=store))
    typer.echo(keys.rotate() if rotate else keys.full())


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

    settings = configured(Settings, store=store, weights=folder)
    with closing(Store(settings.store)) as opened:
        fetch_weights(opened, settings.weights)
    typer.echo(f"The weights are in the store {settings.store}" + (f", and in {folder}." if folder else "."))


def demo() -> None:
    """Start a server, train on drawn pictures, classify new ones, and end."""
    from patchwood.demo.tour import run_demo

    run_demo()


def _log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for name in ("patchwood", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)
