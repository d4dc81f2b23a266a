"""The steps of docs/backup.md, as they stand."""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from patchwood.demo.drawing import draw_archive
from patchwood.errors import ConflictError, DamagedError, NotFoundError
from patchwood.pictures.files import File
from patchwood.service import datasets, jobs, models, pictures
from patchwood.service.backups import back_up, restore_from
from patchwood.service.context import Context
from patchwood.service.pages import Paging
from patchwood.service.training import JobRunner
from patchwood.service.transfer import export_model
from patchwood.service.upload_options import UploadOptions
from patchwood.service.uploads import add_pictures
from patchwood.settings import Settings
from patchwood.store.blobs import Blobs, digest_of
from tests.helpers import QUICK_JOB, draw, stored

PAGE = Path(__file__).parents[2] / "docs" / "backup.md"


@pytest.fixture
def settings(tmp_path, backend):
    return lambda name: Settings(store=tmp_path / name, **backend(tmp_path / name))


@pytest.fixture
def original(settings, tmp_path):
    """It stays open, as under a running server. It has a model, and a job that still waits."""
    archive = tmp_path / "parts.zip"
    size = archive.write_bytes(draw_archive([0]))
    with closing(Context.open(settings("original"))) as context:
        add_pictures(context, "parts", [File(archive.name, size, lambda: archive.open("rb"))], UploadOptions())
        first, _ = (jobs.submit_job(context, jobs.JobRequest(dataset="parts", **QUICK_JOB)) for _ in range(2))
        JobRunner(context).run(first.id)
        yield context


def contents(context):
    listed = [show(context, Paging()) for show in (datasets.list_datasets, jobs.list_jobs, models.list_models)]
    answer = models.load_model(context, "parts", None)[1].predict(draw("waves", 100))
    return listed, pictures.list_pictures(context, "parts", pictures.PictureFilter()), answer


def test_the_documented_steps_give_an_equal_store_in_which_waiting_jobs_are_queued(original, settings, tmp_path):
    (tmp_path / "original" / "api-key").write_text("the-key\n")
    steps = re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE.read_text())
    for step, store in zip(steps, ("original", "restored"), strict=True):
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        subprocess.run(
            step, shell=True, check=True, cwd=tmp_path, env=os.environ | path | settings(store).environment()
        )

    with closing(Context.open(settings("restored"))) as restored:
        assert contents(restored) == contents(original)
        assert stored(restored.store.blobs) == stored(original.store.blobs)
        (waiting,) = (job.id for job in jobs.list_jobs(restored, Paging()).items if job.status == "queued")
        assert [own.workflow_id for own in restored.store.queue._list(status="ENQUEUED")] == [str(waiting)]
    assert (tmp_path / "restored" / "api-key").read_text() == "the-key\n"
    backup = tmp_path / "backups" / "monday"
    before = {path: path.stat().st_mtime_ns for path in [backup, *backup.rglob("*")]}
    with pytest.raises(ConflictError, match="already has"):
        restore_from(settings("original"), backup)
    assert {path: path.stat().st_mtime_ns for path in [backup, *backup.rglob("*")]} == before


def test_a_model_that_is_deleted_during_a_backup_is_left_out_whole(original, settings, tmp_path, monkeypatch):
    get, model_file = Blobs.get, digest_of(export_model(original, "parts", None))

    def delete_first(blobs, digest):
        if digest == model_file:
            models.delete_model(original, "parts")
        return get(blobs, digest)

    monkeypatch.setattr(Blobs, "get", delete_first)
    assert back_up(settings("original"), tmp_path / "backup") == 4
    with closing(Context.open(Settings(store=tmp_path / "backup"))) as backup:
        assert models.list_models(backup, Paging()).items == []
        assert datasets.get_dataset(backup, "parts") == datasets.get_dataset(original, "parts")


def test_a_damaged_store_gives_no_backup_that_could_be_taken_for_whole(original, settings, tmp_path):
    original.store.blobs.put(digest := min(stored(original.store.blobs)), b"damaged")
    with pytest.raises(DamagedError, match=digest):
        back_up(settings("original"), tmp_path / "backup")
    with pytest.raises(NotFoundError, match="did not finish"):
        restore_from(settings("restored"), tmp_path / "backup")
