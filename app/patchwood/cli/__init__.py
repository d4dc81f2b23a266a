"""The command line. docs/clients.md describes the commands and their exit codes."""

import sys
from collections.abc import Callable

import typer

from patchwood.cli import classify, models, report, server, train
from patchwood.cli.exits import code_of
from patchwood.cli.output import tell
from patchwood.errors import PatchwoodError

app = typer.Typer(
    help="Learn to classify pictures from a few examples, on a CPU. Every setting is also a variable PATCHWOOD_*.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Run a server": (
        server.demo,
        server.serve,
        server.worker,
        server.key,
        server.weights,
        server.backup,
        server.restore,
    ),
    "Use the server at PATCHWOOD_URL": (
        train.train,
        classify.classify,
        report.report,
        models.models,
        models.promote,
        models.export,
        models.import_,
    ),
}
for _panel, _commands in _PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="patchwood")
    except (PatchwoodError, OSError) as error:
        tell(f"patchwood: {error}")
        sys.exit(code_of(error))
