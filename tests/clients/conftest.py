from typing import NamedTuple

import pytest

from patchwood import Client
from patchwood.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _surroundings(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATCHWOOD_URL", str(client.base_url))


@pytest.fixture(scope="session")
def api(client):
    with Client(str(client.base_url)) as api:
        yield api


@pytest.fixture(scope="session")
def model_file(api, surfaces, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "surfaces.patchwood"
    api.export_model(surfaces, path)
    return path


@pytest.fixture
def run(capsys):
    """Run a command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return Outcome(ended.value.code, *capsys.readouterr())

    return run
