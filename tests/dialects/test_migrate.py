"""From one Patchwood to another. What only Azure does is added on the way, by changing the source's replies."""

import json
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
from azure.cognitiveservices.vision.customvision.training import models as sdk

from patchwood.cli import main
from patchwood.client import migration, vision
from patchwood.demo.local_server import local_server
from patchwood.service.context import Context
from patchwood.service.jobs import JobRequest, submit_job
from patchwood.service.training import JobRunner
from patchwood.settings import Settings
from tests.dialects.vision import add, dataset_of, entry, fill, trainer_of
from tests.helpers import QUICK_JOB, draw, run_job

KEY = "the-sources-key"


@pytest.fixture(scope="module")
def source_store(tmp_path_factory):
    return tmp_path_factory.mktemp("source")


@pytest.fixture(scope="module")
def source(source_store):
    with local_server(source_store, api_key=KEY, workers=0) as server:
        yield server.client


def train_here(store, dataset):
    """A worker would take longer to start than all these tests to run."""
    with closing(Context.open(Settings(store=store))) as context:
        job = submit_job(context, JobRequest(dataset=dataset, **QUICK_JOB))
        JobRunner(context).run(job.id)
    return str(job.id)


@pytest.fixture
def wire(monkeypatch):
    """Records the command's requests and pauses. `change` may give another response for a request."""
    wire = SimpleNamespace(requests=[], pauses=[], change=lambda request, response: None)
    send = httpx.HTTPTransport.handle_request

    def handle(transport, request):
        response = send(transport, request)
        if "/customvision/" not in request.url.path:
            return response
        wire.requests.append(request)
        response.read()
        return wire.change(request, response) or response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", handle)
    monkeypatch.setattr(vision, "time", SimpleNamespace(**vars(vision.time) | {"sleep": wire.pauses.append}))
    monkeypatch.setattr(vision, "_PAGE_IMAGES", 3)
    monkeypatch.setattr(migration, "_BATCH_PICTURES", 2)
    return wire


@pytest.fixture
def migrate(client, source, capsys, monkeypatch):
    monkeypatch.setenv("PATCHWOOD_URL", str(client.base_url))
    monkeypatch.setenv("VISION_TRAINING_KEY", KEY)

    def migrate(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["migrate", f"{source.base_url}/", *arguments])
        return ended.value.code, *capsys.readouterr()

    return migrate


def contents(trainer, project):
    images = trainer.get_images(project)
    return (
        [(tag.id, tag.name, tag.type, tag.image_count) for tag in trainer.get_tags(project)],
        {image.id: ([tag.tag_id for tag in image.tags or ()], image.metadata) for image in images},
        sorted(own.publish_name or "" for own in trainer.get_iterations(project)),
    )


def test_a_project_moves_with_its_ids_and_resumes(source, source_store, trainer, predictor, migrate, wire, name):
    theirs = trainer_of(source)
    project = theirs.create_project(f"Old {name}", "From before").id
    tags = fill(theirs, project)
    for published in ("prod", "Stage 2"):
        theirs.publish_iteration(project, train_here(source_store, dataset_of(source, project)), published, "")
    add(theirs, project, entry(draw("bubbles", 0), theirs.create_tag(project, "added later").id))
    add(theirs, project, entry(draw("bubbles", 1)), metadata={"line": "4"})
    last = theirs.get_untagged_images(project)[0].id

    wire.change = lambda request, _: httpx.Response(500) if last in request.url.path else None
    code, _, err = migrate(project)
    assert (code, "resume" in err, "signature" in err) == (7, True, False)
    assert (trainer.get_image_count(project), trainer.get_iterations(project)) == (5, [])

    busy = [httpx.Response(429, headers={"Retry-After": "7"})]
    wire.change = lambda request, _: busy.pop() if busy else None
    earlier, wire.requests = wire.requests, []
    code, out, err = migrate(f"Old {name}")
    assert (code, err, wire.pauses[-1]) == (0, "", 7)
    assert "Copied 1 picture; 5 were there already" in out
    assert sum("/pictures/" in own.url.path for own in wire.requests) == 1
    assert contents(trainer, project) == contents(theirs, project)
    assert trainer.get_project(project).description == "From before"
    for published in ("prod", "Stage 2"):
        predictions = predictor.classify_image(project, published, draw("waves", 0)).predictions
        assert {own.tag_name: own.tag_id for own in predictions} == tags

    for request in earlier + wire.requests:
        is_for_source = request.url.port == source.base_url.port and "/training/" in request.url.path
        assert (KEY in str(request.headers.raw)) == is_for_source
    code, out, _ = migrate(project, "--json")
    assert (code, json.loads(out)["copied"], json.loads(out)["published"]) == (0, 0, ["prod", "Stage 2"])
    assert len(trainer.get_iterations(project)) == 2


def test_it_tells_what_it_could_not_copy(source, trainer, migrate, wire, name):
    theirs = trainer_of(source)
    project = theirs.create_project(name).id
    tags = fill(theirs, project)
    several, gone, *copied = (own.id for own in theirs.get_images(project))

    def as_azure(request, response):
        if gone in request.url.path:
            return httpx.Response(404)
        if request.url.path.endswith("/tagged"):
            both = {"tags": [{"tagId": tag} for tag in tags.values()]}
            return httpx.Response(200, json=[own | both if own["id"] == several else own for own in response.json()])
        return None

    wire.change = as_azure
    code, _, err = migrate(project)
    assert code == 3
    assert f"picture {several}: it has several tags (bricks, waves)" in err
    assert f"picture {gone}: 127.0.0.1 answered 404" in err
    assert "not trained" in err
    assert {own.id for own in trainer.get_images(project)} == set(copied)


def test_a_later_run_tells_of_differences_and_undoes_nothing(client, source, trainer, migrate, name):
    theirs = trainer_of(source)
    project = theirs.create_project(name).id
    tags = fill(theirs, project)
    assert migrate(project)[0] == 0
    run_job(client, dataset=name, **QUICK_JOB)
    before = contents(trainer, project)

    retagged, deleted = (own.id for own in theirs.get_tagged_images(project, tag_ids=[tags["bricks"]]))
    theirs.delete_image_tags(project, [retagged], [tags["bricks"]])
    theirs.delete_images(project, [deleted])
    theirs.update_tag(project, tags["bricks"], sdk.Tag(name="walls", description="", type="Regular"))
    theirs.create_tag(project, "bricks")
    code, _, err = migrate(project, "--name", "another")

    assert (code, contents(trainer, project)) == (3, before)
    assert f"picture {retagged}: its tag differs (source: no tag; copy: bricks)" in err
    for words in ("lacks 1 of", "'walls' keeps the name 'bricks'", "Left out tag 'bricks'", f"keeps its name '{name}'"):
        assert words in err


def test_a_source_that_changes_meanwhile_loses_no_picture(source, trainer, migrate, wire, name):
    theirs = trainer_of(source)
    project = theirs.create_project(name).id
    add(theirs, project, *(entry(draw("bricks", seed)) for seed in range(5)))
    first, *others = (own.id for own in theirs.get_images(project, order_by="Oldest"))
    wire.change = lambda request, _: theirs.delete_images(project, [first]) if first in request.url.path else None
    assert migrate(project)[0] == 0
    assert {own.id for own in trainer.get_images(project)} == {first, *others}


def test_a_name_is_not_published_with_other_tags_than_it_had(source, source_store, trainer, migrate, name):
    theirs = trainer_of(source)
    project = theirs.create_project(name).id
    tags = fill(theirs, project)
    theirs.publish_iteration(project, train_here(source_store, name), "prod", "")
    theirs.delete_images(project, all_images=True)
    for tag in tags.values():
        theirs.delete_tag(project, tag)
    fill(theirs, project)
    code, _, err = migrate(project)
    assert (code, "Left out publish name 'prod'" in err, trainer.get_iterations(project)) == (3, True, [])


def test_a_server_is_not_copied_to_itself(source, migrate, monkeypatch):
    monkeypatch.setenv("PATCHWOOD_URL", str(source.base_url))
    code, _, err = migrate("any")
    assert (code, "PATCHWOOD_URL" in err) == (2, True)


def test_it_copies_nothing_of_what_cannot_move(source, trainer, migrate, wire, project, name):
    moving = trainer_of(source).create_project(name).id
    assert f"{moving}  {name}" in migrate()[1]
    outcomes = {
        "VISION_TRAINING_KEY": (6, migrate(moving, "--key", "wrong")),
        "no project 'nothing'": (4, migrate("nothing")),
        "--name": (5, migrate(moving)),
    }
    detection = httpx.Response(200, json={"id": moving, "type": "ObjectDetection"})
    wire.change = lambda request, _: detection if "/domains/" in request.url.path else None
    outcomes["object detection"] = (2, migrate(moving, "--name", f"{name} 2"))
    for words, (expected, (code, _, err)) in outcomes.items():
        assert (code, words in err) == (expected, True), err
    assert moving not in [own.id for own in trainer.get_projects()]

    wire.change = lambda request, _: None
    assert migrate(moving, "--name", f"{name} 2")[0] == 0
    assert trainer.get_project(moving).name == f"{name} 2"
