"""`patchwood migrate`."""

from contextlib import closing
from typing import Annotated

import typer

from patchwood.cli.exits import Exit
from patchwood.cli.options import JsonFlag
from patchwood.cli.output import counted, print_json, print_table, progress_bar, say, tell
from patchwood.client.migration import Migrated, Migration, find_project
from patchwood.client.vision import Endpoint, Project
from patchwood.errors import InvalidInputError, UnavailableError, configured, printable
from patchwood.settings import ClientSettings

_SHOWN = 20


def migrate(
    endpoint: Annotated[str, typer.Argument(metavar="ENDPOINT", help="The training endpoint to copy from.")],
    project: Annotated[
        str | None, typer.Argument(metavar="[PROJECT]", help="Its id or name. Without one, the projects are listed.")
    ] = None,
    key: Annotated[str, typer.Option(envvar="VISION_TRAINING_KEY", help="The endpoint's training key.")] = "",
    name: Annotated[str | None, typer.Option(help="The copy's name.", show_default="the project's")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Copy a project from Azure Custom Vision with its ids, then train and publish it. Run it again to resume."""
    settings = configured(ClientSettings)
    own_key = settings.api_key.get_secret_value() if settings.api_key else None
    with (
        closing(Endpoint(endpoint, key.strip(), "--key or VISION_TRAINING_KEY")) as source,
        closing(Endpoint(settings.url, own_key, "PATCHWOOD_API_KEY")) as target,
    ):
        if project is None:
            return _list(source.ask(list[Project], "GET", "/projects"), as_json)
        if source.name == target.name:
            raise InvalidInputError(f"{source.name} is also where the copy would go; name that server in PATCHWOOD_URL")
        found = find_project(source, project)
        try:
            with progress_bar("Copying") as advance:
                result = Migration(source, target, found, advance).run(name)
        except UnavailableError as error:
            raise UnavailableError(f"{error}; run the same command again to resume") from None
    _show(result, as_json)
    raise typer.Exit(Exit.SOME_REFUSED if result.left_out else 0)


def _list(projects: list[Project], as_json: bool) -> None:
    if as_json:
        print_json([{"id": own.id, "name": own.name} for own in projects])
    else:
        print_table(("id", "name"), ((own.id, own.name) for own in projects))


def _show(result: Migrated, as_json: bool) -> None:
    for what, reason in list(result.left_out.items())[-_SHOWN:]:
        tell(printable(f"Left out {what}: {reason}"))
    if len(result.left_out) > _SHOWN:
        tell(f"Left out {len(result.left_out) - _SHOWN:,} more, which --json lists.")
    for notice in result.notices:
        tell(printable(f"Notice: {notice}."))
    if as_json:
        print_json(result)
        return
    say(f"Project '{result.name}' ({result.id}) is the dataset and model '{result.dataset}'.")
    say(f"Copied {counted(result.copied, 'picture')}; {result.already_there:,} were there already.")
    for name in result.published:
        say(f"Published as '{name}'.")
