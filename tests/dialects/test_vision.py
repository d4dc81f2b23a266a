import hashlib
import inspect
import io
from uuid import UUID, uuid4

import numpy as np
import pytest
from msrest.exceptions import HttpOperationError
from PIL import Image

from tests.dialects.vision import add, dataset_of, entry, fill, finish, refused, sdk
from tests.helpers import QUICK_JOB, SLOW_JOB, assert_problem, classify, draw, encode, run_job

PICTURE = draw("bricks", 50)
NOWHERE = str(uuid4())


def test_a_project_is_a_dataset_with_a_name_of_any_text(client, trainer, name):
    compact = next(own for own in trainer.get_domains() if own.name == "General (compact)")
    assert trainer.get_domain(compact.id).type == "Classification"
    title = f"Čárky <b>/{name}"
    project = trainer.create_project(title, "Two\nlines", compact.id, classification_type="Multiclass")
    assert (project.name, project.settings.domain_id, project.status) == (title, compact.id, "Succeeded")
    dataset = client.get(f"/v1/datasets/Carky-b-{name}").json()
    assert (dataset["id"], dataset["title"], dataset["description"]) == (project.id, title, "Two\nlines")
    assert dataset_of(client, trainer.create_project(f"Carky b {name}").id) == f"Carky-b-{name}-2"
    with refused("BadRequestProjectNameNotUnique", title):
        trainer.create_project(title)

    project.name = f"部品 {name}"
    assert trainer.update_project(project.id, project).name == trainer.get_project(project.id).name == project.name
    assert project.id in [own.id for own in trainer.get_projects()]
    trainer.delete_project(project.id)
    assert client.get(f"/v1/datasets/{dataset['name']}").status_code == 404
    with refused("NotFoundProject", project.id):
        trainer.get_project(project.id)


@pytest.mark.parametrize(
    ("options", "code", "word"),
    [
        ({"name": " "}, "BadRequestProjectName", "printable"),
        ({"description": "\0"}, "BadRequest", "NUL"),
        ({"domain_id": "da2e3a8a-40a5-4171-82f4-58522f70fbc1"}, "BadRequestProjectUnknownDomain", "object detection"),
        ({"classification_type": "Multilabel"}, "BadRequestNotSupported", "one tag"),
        ({"target_export_platforms": ["ONNX"]}, "BadRequestProjectUnsupportedExportPlatform", "patchwood export"),
        ({"notification_queue_uri": "queue"}, "BadRequestNotSupported", "queues"),
    ],
)
def test_a_project_that_cannot_work_is_not_made(client, trainer, name, options, code, word):
    with refused(code, word):
        trainer.create_project(**{"name": name} | options)
    assert client.get(f"/v1/datasets/{name}").status_code == 404


def test_tags_are_classes(client, trainer, project, name):
    tag = trainer.create_tag(project, "dent", "Pressed in")
    other = trainer.create_tag(project, "none of them", type="Negative")
    assert (tag.type, tag.description, tag.image_count, other.type) == ("Regular", "Pressed in", 0, "Negative")
    with refused("BadRequestTagNameNotUnique"):
        trainer.create_tag(project, "dent")
    with refused("BadRequestMultipleNegativeTag", "none of them"):
        trainer.create_tag(project, "nothing", type="Negative")
    with refused("BadRequestTagName"):
        trainer.create_tag(project, "\x1b")

    add(trainer, project, entry(PICTURE, tag.id))
    tag.name = "dented"
    assert trainer.update_tag(project, tag.id, tag).image_count == trainer.get_tag(project, tag.id).image_count == 1
    assert [own.name for own in trainer.get_tags(project)] == ["dented", "none of them"]
    other.name += " "
    assert trainer.update_tag(project, other.id, other).name == "none of them"
    native = client.get(f"/v1/datasets/{name}/labels").json()["items"]
    assert {own["id"]: own["negative"] for own in native} == {tag.id: False, other.id: True}

    trainer.delete_tag(project, tag.id)
    assert trainer.get_untagged_image_count(project) == 1
    with refused("NotFoundTag"):
        trainer.get_tag(project, tag.id)


def test_each_picture_of_a_batch_has_its_own_outcome(trainer, project):
    one, other = (trainer.create_tag(project, own).id for own in "ab")
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = encode(np.zeros((40, 90), np.uint8), "JPEG", exif=exif)
    batch = [entry(PICTURE, one), entry(PICTURE), entry(PICTURE, other), entry(b"%PDF"), entry(PICTURE, NOWHERE)]

    summary = add(trainer, project, *batch, entry(sideways, name="ü.jpg"), metadata={"line": "4"})

    statuses = ["OK", "OKDuplicate", "ErrorTagLimitExceed", "ErrorImageFormat", "ErrorInvalidTag", "OK"]
    assert ([own.status for own in summary.images], summary.is_batch_successful) == (statuses, False)
    first, second, *_, last = summary.images
    assert (first.image.id, first.image.tags[0].tag_name) == (second.image.id, "a")
    assert (last.source_url, last.image.width, last.image.height) == ("ü.jpg", 40, 90)
    assert (last.image.tags, last.image.metadata) == (None, {"line": "4"})
    again = add(trainer, project, entry(sideways), tag_ids=[other], metadata={"shift": "late"}).images[0].image
    assert (again.tags[0].tag_id, again.metadata) == (other, {"shift": "late"})

    with refused("BadRequestExceedTagPerImageLimit", "one tag", "b.jpg"):
        add(trainer, project, entry(draw("waves", 0), one), entry(draw("waves", 1), one, other, name="b.jpg"))
    boxed = entry(draw("waves", 0))
    boxed.regions = [sdk.Region(tag_id=one, left=0, top=0, width=1, height=1)]
    with refused("BadRequestNotSupported", "object detection"):
        add(trainer, project, boxed)
    assert trainer.get_image_count(project) == 2


def test_a_batch_may_be_far_larger_than_other_json(trainer, project):
    photos = [entry(draw("bricks", 0) + bytes([number]) * 200_000) for number in range(64)]
    assert [own.status for own in add(trainer, project, *photos).images] == ["OK"] * 64


def test_pictures_are_listed_tagged_annotated_and_deleted(client, trainer, project, name):
    one, other = (trainer.create_tag(project, own).id for own in "ab")
    sources = [(PICTURE, [one]), (io.BytesIO(draw("waves", 0)), [other]), (draw("waves", 1), None)]
    a, b, c = (trainer.create_images_from_data(project, *source).images[0].image.id for source in sources)

    def ids(images):
        return [image.id for image in images]

    assert ids(trainer.get_images(project)) == [c, b, a]
    assert ids(trainer.get_images(project, order_by="Oldest", skip=1, take=1)) == [b]
    assert ids(trainer.get_tagged_images(project)) == ids(trainer.get_images(project, tag_ids=[one, other])) == [b, a]
    assert (
        ids(trainer.get_untagged_images(project)) == ids(trainer.get_images(project, tagging_status="Untagged")) == [c]
    )
    assert (trainer.get_tagged_image_count(project, tag_ids=[one]), trainer.get_image_count(project)) == (1, 3)
    (image,) = trainer.get_images_by_ids(project, [a])
    assert client.get(image.original_image_uri).content == PICTURE
    assert client.get(image.thumbnail_uri).headers["Content-Type"] == "image/jpeg"

    def tag(*pairs):
        return trainer.create_image_tags(project, [sdk.ImageTagCreateEntry(image_id=i, tag_id=t) for i, t in pairs])

    with refused("BadRequestExceedTagPerImageLimit", "remove that first"):
        tag((c, one), (b, one))
    with refused("NotFoundImage"):
        tag((NOWHERE, one))
    summary = tag((c, one), (a, one))
    assert (summary.created[0].image_id, summary.duplicated[0].image_id) == (c, a)
    trainer.delete_image_tags(project, [a, b], [other])
    assert ids(trainer.get_untagged_images(project)) == [b]

    assert trainer.update_image_metadata(project, [a, b], {"né": "O'Neil", "line": "4"}).is_batch_successful
    summary = trainer.update_image_metadata(project, [b, NOWHERE], {"line": "5"})
    assert [own.status for own in summary.images] == ["OK", "ErrorImageNotFound"]
    assert ids(trainer.get_images(project, filter="metadata=né eq 'O''Neil' and line eq '4' or line eq '5'")) == [b, a]
    assert trainer.get_image_count(project, filter="metadata=line ne '4'") == 2
    with refused("BadRequest", "a filter looks like"):
        trainer.get_images(project, filter="line > 4")
    native = client.get(f"/v1/datasets/{name}/images/{hashlib.sha256(PICTURE).hexdigest()}").json()
    assert native["metadata"]["line"] == "4"

    with refused("BadRequestInvalidIds"):
        trainer.delete_images(project)
    trainer.delete_images(project, [a])
    assert ids(trainer.get_images(project)) == [c, b]
    trainer.delete_images(project, all_images=True, all_iterations=True)
    assert trainer.get_image_count(project) == 0


def test_the_native_api_finds_and_labels_untagged_pictures(client, trainer, project, name):
    trainer.create_images_from_data(project, PICTURE)
    assert client.get(f"/v1/datasets/{name}").json()["unlabelled"] == 1
    assert [own["label"] for own in client.get(f"/v1/datasets/{name}/images?unlabelled=true").json()["items"]] == [None]
    receipt = client.post(f"/v1/datasets/{name}/images?label=wall", content=PICTURE).json()
    assert (receipt["added"], receipt["conflicts"], receipt["classes"]) == (1, [], {"wall": 1})
    assert client.get(f"/v1/datasets/{name}/images?unlabelled=true").json()["items"] == []


def test_one_project_cannot_reach_into_another(trainer, trained, project):
    image, tag = trainer.get_images(trained.id)[0].id, trained.tags["bricks"]
    trainer.delete_images(project, [image])
    trainer.delete_image_tags(project, [image], list(trained.tags.values()))
    with refused("NotFoundTag"):
        trainer.delete_tag(project, tag)
    with refused("NotFoundIteration"):
        trainer.delete_iteration(project, trained.iteration)
    assert trainer.get_tagged_image_count(trained.id) == 10


def test_an_iteration_is_a_job_and_its_version(client, trainer, trained):
    (iteration,) = trainer.get_iterations(trained.id)
    assert (iteration.name, iteration.publish_name, iteration.project_id) == ("Iteration 1", "Live", trained.id)
    assert iteration.created <= iteration.trained_at
    (version,) = client.get(f"/v1/models/{trained.dataset}").json()["versions"]
    assert (version["job"], set(version["aliases"])) == (trained.iteration, {"Live", "active"})
    jobs = client.get("/v1/jobs").json()
    with refused("BadRequestTrainingNotNeeded", "Nothing changed"):
        trainer.train_project(trained.id)
    with refused("BadRequestTrainingValidationFailed", "two classes"):
        trainer.train_project(trained.id, selected_tags=[trained.tags["waves"]])
    assert client.get("/v1/jobs").json() == jobs


def test_performance_is_the_reports(client, trainer, trained):
    report = client.get(f"/v1/models/{trained.dataset}/report").json()
    performance = trainer.get_iteration_performance(trained.id, trained.iteration)
    assert performance.precision == performance.recall == pytest.approx(report["accuracy"])
    for tag in performance.per_tag_performance:
        own = report["classes"][tag.name]
        assert (tag.id, tag.precision, tag.recall) == (trained.tags[tag.name], own["precision"], own["recall"])
        assert 0 < tag.average_precision <= tag.recall
    threshold = sorted(own["confidence"] for own in report["suspects"])[5]
    right = sum(own["confidence"] >= threshold and own["label"] == own["predicted"] for own in report["suspects"])
    assert trainer.get_iteration_performance(trained.id, trained.iteration, threshold).recall == right / 10

    only = [trained.tags["waves"]]
    assert trainer.get_image_performance_count(trained.id, trained.iteration, only) == 5
    judged = trainer.get_image_performances(trained.id, trained.iteration, only, take=2)
    assert [(own.tags[0].tag_name, own.predictions[0].probability >= 0.5) for own in judged] == [("waves", True)] * 2


def test_every_way_to_predict_gives_the_native_probabilities_and_stores_nothing(client, trainer, predictor, trained):
    expected = classify(client, trained.dataset, PICTURE)["results"][0]["probabilities"]
    replies = [
        predictor.classify_image(trained.id, "Live", PICTURE),
        predictor.classify_image_with_no_store(trained.id, "Live", io.BytesIO(PICTURE), application="line 4"),
        trainer.quick_test_image(trained.id, PICTURE),
        trainer.quick_test_image(trained.id, PICTURE, trained.iteration, store=False),
    ]
    for reply in replies:
        assert (reply.project, reply.iteration, UUID(reply.id).version) == (trained.id, trained.iteration, 4)
        assert [(own.tag_name, own.tag_id, own.tag_type, own.probability) for own in reply.predictions] == [
            ("bricks", trained.tags["bricks"], "Regular", expected["bricks"]),
            ("waves", trained.tags["waves"], "Negative", expected["waves"]),
        ]
    for path in (
        "v3.0/Prediction/{}/classify/iterations/Live/image",
        "v3.1/prediction/{}/Classify/iterations/Live/image/",
    ):
        raw = client.post("/customvision/" + path.format(trained.id.upper()), content=PICTURE).json()
        assert raw["predictions"][0]["probability"] == expected["bricks"]
    assert trainer.get_image_count(trained.id) == 10

    with refused("BadRequestImageFormat", "PDF"):
        predictor.classify_image(trained.id, "Live", b"%PDF")
    with refused("NotFoundIteration", "published as 'active'"):
        predictor.classify_image(trained.id, "active", PICTURE)
    with refused("NotFoundProject"):
        predictor.classify_image(NOWHERE, "Live", PICTURE)


@pytest.mark.parametrize("published", ["prod", "active", "2", "Modèle n° 1/b"])
def test_only_publishing_moves_a_publish_name(client, trainer, predictor, project, name, published):
    fill(trainer, project)
    first = run_job(client, dataset=name, **QUICK_JOB)["id"]
    assert trainer.publish_iteration(project, first, published, "") is trainer.publish_iteration(
        project, first, published, ""
    )
    second = run_job(client, dataset=name, **QUICK_JOB)["id"]
    with refused("BadRequestInvalidPublishName", "overwrite"):
        trainer.publish_iteration(project, second, published, "")
    alias = client.get(f"/v1/models/{name}/versions/1").json()["aliases"][0]
    assert_problem(client.put(f"/v1/models/{name}/aliases/{alias}", json={"version": 2}), 409, "publish name")
    assert predictor.classify_image(project, published, PICTURE).iteration == first

    trainer.publish_iteration(project, second, published, "", overwrite=True)
    assert [own.publish_name for own in trainer.get_iterations(project)] == [published, None]
    assert predictor.classify_image(project, published, PICTURE).iteration == second
    trainer.unpublish_iteration(project, second)
    with refused("NotFoundIteration"):
        predictor.classify_image(project, published, PICTURE)
    assert client.get(f"/v1/models/{name}").json()["active_version"] == 2


def test_what_is_published_answers_alike_whatever_becomes_of_the_project(client, trainer, predictor, project, name):
    tags = fill(trainer, project)
    iteration = run_job(client, dataset=name, **QUICK_JOB)["id"]
    trainer.publish_iteration(project, iteration, "prod", "")
    before = predictor.classify_image(project, "prod", PICTURE).predictions

    trainer.update_tag(project, tags["bricks"], sdk.Tag(name="waves 2", description="", type="Regular"))
    trainer.delete_tag(project, tags["waves"])
    assert {own.name: own.id for own in trainer.get_tags(project, iteration)} == tags
    for delete in (lambda: trainer.delete_iteration(project, iteration), lambda: trainer.delete_project(project)):
        with refused("BadRequestIterationIsPublished", "unpublish"):
            delete()
    with refused("BadRequestIterationIsPublished", "prod"):
        trainer.publish_iteration(project, iteration, "other", "")
    client.delete(f"/v1/datasets/{name}").raise_for_status()
    again = client.post("/customvision/v3.3/training/projects", params={"name": name, "id": project})
    assert f"DELETE /v1/models/{name}/aliases/prod" in again.json()["message"]
    assert predictor.classify_image(project, "prod", PICTURE).predictions == before


def test_an_iteration_tells_only_of_what_it_learnt_and_measured(client, trainer, predictor, project, name):
    tags = fill(trainer, project, count=1)
    client.post(f"/v1/datasets/{name}/images?label=unseen&split=test", content=draw("bubbles", 0)).raise_for_status()
    iteration = run_job(client, dataset=name, **QUICK_JOB)["id"]
    assert {own.name: own.id for own in trainer.get_tags(project, iteration)} == tags
    performance = trainer.get_iteration_performance(project, iteration)
    assert [own.recall for own in (performance, *performance.per_tag_performance)] == [None] * 3

    client.put(f"/v1/models/{name}/aliases/staging", json={"version": 1}).raise_for_status()
    with refused("NotFoundIteration"):
        predictor.classify_image(project, "staging", PICTURE)


def test_iterations_are_renamed_cancelled_and_deleted(client, trainer, project, name):
    with refused("BadRequestTrainingValidationFailed", "two classes"):
        trainer.train_project(project)
    with refused("NotFoundProjectDefaultIteration"):
        trainer.quick_test_image(project, PICTURE)
    fill(trainer, project)
    first = run_job(client, dataset=name, **QUICK_JOB)["id"]
    second = finish(trainer, project, trainer.train_project(project, force_train=True)).id
    assert trainer.update_iteration(project, first, "Baseline").name == "Baseline"
    with refused("BadRequestIterationNameNotUnique"):
        trainer.update_iteration(project, second, "Baseline")
    with refused("BadRequestIterationNotPublished"):
        trainer.unpublish_iteration(project, first)

    slow = client.post("/v1/jobs", json={"dataset": name, **SLOW_JOB}).json()["id"]
    with refused("BadRequestTrainingAlreadyInProgress"):
        trainer.train_project(project, force_train=True)
    with refused("BadRequestIterationIsNotTrained"):
        trainer.publish_iteration(project, slow, "prod", "")
    trainer.delete_iteration(project, slow)
    assert client.get(f"/v1/jobs/{slow}").json()["status"] == "cancelled"

    trainer.delete_iteration(project, second)
    assert [own.id for own in trainer.get_iterations(project)] == [first]
    assert classify(client, name, PICTURE)["version"] == 1
    trainer.delete_project(project)
    assert client.get(f"/v1/models/{name}").status_code == 404


def test_all_that_is_not_supported_says_why(trainer, predictor, trained):
    arguments = {
        "project_id": trained.id,
        "iteration_id": trained.iteration,
        "published_name": "Live",
        "image_data": PICTURE * 100,
        "query": sdk.PredictionQueryToken(),
    } | {name: [NOWHERE] for name in ("ids", "image_ids", "region_ids")}
    reasons = {
        "object detection": [
            predictor.detect_image,
            predictor.detect_image_with_no_store,
            predictor.detect_image_url,
            predictor.detect_image_url_with_no_store,
            trainer.create_image_regions,
            trainer.delete_image_regions,
            trainer.get_image_region_proposals,
        ],
        "fetches no URLs": [
            predictor.classify_image_url,
            predictor.classify_image_url_with_no_store,
            trainer.create_images_from_urls,
            trainer.quick_test_image_url,
        ],
        "stores no predictions": [
            trainer.create_images_from_predictions,
            trainer.query_predictions,
            trainer.delete_prediction,
        ],
        "suggested": [
            trainer.query_suggested_images,
            trainer.query_suggested_image_count,
            trainer.suggest_tags_and_regions,
        ],
        "patchwood migrate": [trainer.export_project, trainer.import_project],
        "patchwood export": [trainer.export_iteration, trainer.get_exports],
    }
    for reason, operations in reasons.items():
        for operation in operations:
            needed = [own.name for own in inspect.signature(operation).parameters.values() if own.default is own.empty]
            with refused("BadRequestNotSupported", reason):
                operation(*(arguments.get(own, {} if own == "batch" else NOWHERE) for own in needed[:-1]))
    with pytest.raises(HttpOperationError) as caught:  # The SDK reads no error of this call.
        trainer.get_artifact(trained.id, "model.onnx")
    assert "patchwood export" in caught.value.response.json()["message"]
    with refused("BadRequestNotSupported", "iterationId"):
        trainer.get_tagged_images(trained.id, trained.iteration)


def test_a_rest_client_may_spell_names_in_any_case(client, project):
    path = f"/CustomVision/v3.3/Training/Projects/{project}"
    tag = client.post(f"{path}/tags?Name=a").json()["id"]
    files = [("one.jpg", ("one.jpg", PICTURE)), ("two.jpg", ("two.jpg", draw("waves", 0)))]
    assert client.post(f"{path}/images?TagIds={tag}", files=files).json()["isBatchSuccessful"]
    assert client.post(f"{path}/images/files", json={"Images": [{"Contents": "", "TagIds": None}]}).status_code == 207
    assert client.get(f"{path}/images/count?tagids={tag}").json() == 2
