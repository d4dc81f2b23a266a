import re
from pathlib import Path

from patchwood.model.methods import METHODS
from patchwood.settings import PREFIX, Settings

DOCS = Path(__file__).parent.parent / "docs"


def test_the_docs_list_exactly_the_settings():
    assert set(re.findall(r"PATCHWOOD_\w+", (DOCS / "settings.md").read_text())) == {
        PREFIX + name.upper() for name in Settings.model_fields
    }


def test_the_docs_list_every_parameter():
    text = (DOCS / "method.md").read_text()
    assert [name for params in METHODS.values() for name in params.model_fields if f"`{name}`" not in text] == []


def test_the_docs_list_every_route(client):
    text = (DOCS / "api.md").read_text().replace("…", "/v1/models/{name}")
    assert [path for path in client.get("/openapi.json").json()["paths"] if f"{path}`" not in text] == []
