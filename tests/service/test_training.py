from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
import safetensors.numpy

from patchwood.demo.drawing import draw_archive
from patchwood.errors import DamagedError, UnavailableError
from patchwood.pictures.files import File
from patchwood.service import jobs, models
from patchwood.service.context import Context
from patchwood.service.datasets import delete_dataset
from patchwood.service.job_run import JobRun, UnwantedError
from patchwood.service.map_weights import get_map_weights
from patchwood.service.pages import Paging
from patchwood.service.serving import ServedModels
from patchwood.service.training import JobRunner
from patchwood.service.transfer import export_model, import_placed_files
from patchwood.service.upload_options import UploadOptions
from patchwood.service.uploads import add_pictures
from patchwood.settings import Settings
from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, draw, stored
from tests.pretrained import checkpoint


@pytest.fixture
def context(tmp_path, backend):
    archive = tmp_path / "parts.zip"
    size = archive.write_bytes(draw_archive([0]))
    with closing(Context.open(Settings(store=tmp_path, model_cache_bytes=1, **backend(tmp_path)))) as context:
        add_pictures(context, "parts", [File(archive.name, size, lambda: archive.open("rb"))], UploadOptions())
        yield context


def submit(context, seed=0):
    return jobs.submit_job(context, jobs.JobRequest(dataset="parts", **QUICK_JOB, seed=seed)).id


def test_an_older_job_that_ends_late_does_not_displace_a_newer_one(context):
    older, newer = submit(context), submit(context)
    for job in (newer, older):
        JobRunner(context).run(job)
    model = models.get_model(context, "parts")
    assert [version.job for version in model.versions] == [newer, older]
    assert model.active_version == 1


def test_a_job_that_is_delivered_twice_makes_one_version(context):
    job = submit(context)
    for _ in range(2):
        JobRunner(context).run(job)
    assert len(models.get_model(context, "parts").versions) == 1


def test_loaded_models_are_kept_within_the_budget(context):
    for seed in range(2):
        JobRunner(context).run(submit(context, seed))
    first, again, _, reloaded = (models.load_model(context, "parts", version)[1] for version in "1121")
    assert first is again
    assert first is not reloaded


def test_a_full_queue_refuses_a_job(context):
    submit(context)
    with pytest.raises(UnavailableError, match="PATCHWOOD_MAX_QUEUED_JOBS"):
        submit(replace(context, settings=Settings(max_queued_jobs=1)))


def test_a_job_uses_the_named_weights_and_keeps_descriptors_within_their_budget(context, tmp_path):
    safetensors.numpy.save_file(checkpoint(), tmp_path / "model.safetensors")
    context = replace(context, settings=Settings(weights=tmp_path, descriptor_cache_bytes=100_000))

    JobRunner(context).run(jobs.submit_job(context, jobs.JobRequest(dataset="parts")).id)

    forests = get_map_weights(context, "parts", None).forests
    assert [(forest.features, forest.resolution) for forest in forests] == [("dinov2", 140), ("dinov2", 196)]
    assert all(0 < forest.share < 1 for forest in forests)
    assert 0 < sum(path.stat().st_size for path in tmp_path.glob("descriptors/*/*")) <= 100_000


def test_a_file_in_the_store_s_folder_is_imported_once(context, tmp_path, caplog):
    JobRunner(context).run(submit(context))
    for file, data in (("copy", export_model(context, "parts", None)), ("bad", b"text"), ("bad name", b"")):
        (tmp_path / f"{file}.patchwood").write_bytes(data)

    import_placed_files(context)
    assert models.get_model(context, "copy").active_version == 1
    assert caplog.text.count("was not imported") == 2

    models.delete_model(context, "copy")
    import_placed_files(context)
    assert [model.name for model in models.list_models(context, Paging()).items] == ["parts"]


def test_an_upload_survives_the_collection_of_its_blobs(context, tmp_path, monkeypatch):
    blobs, archive = context.store.blobs, tmp_path / "parts.zip"

    def delete_the_same_pictures(digests):
        monkeypatch.undo()
        delete_dataset(context, "parts")
        assert not stored(blobs)
        blobs.sync(digests)

    monkeypatch.setattr(blobs, "sync", delete_the_same_pictures)
    add_pictures(context, "again", [File("a", archive.stat().st_size, lambda: archive.open("rb"))], UploadOptions())
    assert blobs.get(digest_of(draw("waves", 0))) == draw("waves", 0)


def test_a_job_that_is_cancelled_while_saving_leaves_no_file(context, monkeypatch):
    job, blobs = submit(context), context.store.blobs
    before = stored(blobs)
    monkeypatch.setattr(blobs, "sync", lambda _: jobs.cancel_job(context, str(job)))
    JobRunner(context).run(job)
    assert (jobs.get_job(context, str(job)).status, stored(blobs)) == ("cancelled", before)


def test_jobs_that_end_together_get_distinct_versions(context):
    submitted = [submit(context, seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda job: JobRunner(context).run(job), submitted))
    assert sorted(jobs.get_job(context, str(job)).version for job in submitted) == [1, 2, 3, 4]


def test_a_worker_that_was_taken_for_dead_can_no_longer_change_the_job(context):
    job = submit(context)
    stale, latest = (JobRun(context.store.catalogue, job) for _ in range(2))
    stale.begin()
    latest.begin()
    stale.fail("it should not be heard")
    with pytest.raises(UnwantedError):
        stale.report(0.5, "working")
    assert (stale.is_wanted(), latest.is_wanted(), jobs.get_job(context, str(job)).status) == (False, True, "running")


def test_a_damaged_model_is_named_and_never_promoted_and_the_others_go_on(context):
    for seed in range(2):
        JobRunner(context).run(submit(context, seed))
    data = export_model(context, "parts", "1")
    context.store.blobs.put(digest_of(data), data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(DamagedError, match=r"version 1 of 'parts'.*damaged.*backup"):
        models.set_alias(context, "parts", "active", 1)
    assert models.load_model(context, "parts", None)[0] == 2


def test_a_version_that_becomes_active_is_loaded_before_it_is_asked_for(context):
    served = ServedModels(context.store, 10**9, 1)
    for version in (1, 2):
        JobRunner(context).run(submit(context, version))
        served.refresh()
        assert (served.count, served.last_known["parts", "active"].number) == (version, version)
    models.delete_model(context, "parts")
    served.refresh()
    assert served.last_known == {}
