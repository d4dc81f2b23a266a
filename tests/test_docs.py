import re
from pathlib import Path

import pytest

from patchwood.model.methods import METHODS
from patchwood.settings import PREFIX, Settings

DOCS = Path(__file__).parent.parent / "docs"


def test_the_docs_list_exactly_the_settings():
    assert set(re.findall(r"PATCHWOOD_\w+", (DOCS / "settings.md").read_text())) == {
        PREFIX + name.upper() for name in Settings.model_fields
    }


@pytest.mark.parametrize(("method", "page"), [("auto", "auto"), ("forest", "forest"), ("subcategory", "subcategories")])
def test_the_docs_list_every_parameter(method, page):
    text = (DOCS / f"{page}.md").read_text()
    assert [name for name in METHODS[method].model_fields if f"`{name}`" not in text] == []


def test_the_docs_list_every_route(client):
    text = (DOCS / "api.md").read_text().replace("…", "/v1/models/{name}")
    assert [path for path in client.get("/openapi.json").json()["paths"] if f"{path}`" not in text] == []


def test_every_link_in_the_docs_leads_somewhere():
    broken = []
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append((page.name, path, anchor))
    assert broken == []
