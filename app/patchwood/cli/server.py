"""The commands that run a server or work on its store. Each imports what it needs, so that the others start quickly."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from patchwood.cli.importing import importing
from patchwood.errors import configured
from patchwood.service.logs import log_to_stderr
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
    settings = _logged(configured(Settings, host=host, port=port, store=store))
    with importing():
        from patchwood.api import server

    server.serve(settings)


def worker(store: StoreOption = None, supervised: Annotated[bool, typer.Option(hidden=True)] = False) -> None:
    """Run a further worker on the same store."""
    with importing():
        from patchwood.service.worker import work

    work(_logged(configured(Settings, store=store)), supervised=supervised)


def key(
    store: StoreOption = None,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace it. The old one stops working at once.")] = False,
) -> None:
    """Show the key that clients send as `Authorization: Bearer KEY`."""
    from patchwood.service.keys import Keys

    keys = Keys(_logged(configured(Settings, store=store)))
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
    with closing(Store.of(settings)) as opened:
        fetch_weights(opened, settings.weights)
    typer.echo(f"The weights are in the store {settings.store}" + (f", and in {folder}." if folder else "."))


def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")], store: StoreOption = None) -> None:
    """Copy all datasets, jobs and models as they are at one moment. Servers may go on running."""
    from patchwood.service.backups import back_up

    count = back_up(configured(Settings, store=store), folder)
    typer.echo(f"The backup is in {folder}, with {count:,} pictures and model files.")


def restore(folder: Annotated[Path, typer.Argument(help="A backup.")], store: StoreOption = None) -> None:
    """Fill an empty store from a backup, or from the folder of another store."""
    from patchwood.service.backups import restore_from

    count = restore_from(configured(Settings, store=store), folder)
    typer.echo(f"Restored {folder}, with {count:,} pictures and model files.")


def demo() -> None:
    """Start a server, train on drawn pictures, classify new ones, and end."""
    from patchwood.demo.tour import run_demo

    run_demo()


def _logged(settings: Settings) -> Settings:
    log_to_stderr(settings.log_format)
    return settings
