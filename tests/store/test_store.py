from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

from patchwood.errors import ConflictError, DamagedError, InvalidInputError, OutageError, UnavailableError
from patchwood.store.blobs import digest_of
from patchwood.store.bucket import Bucket
from patchwood.store.collector import collect, deleting, discard, sweep
from patchwood.store.deposit import Deposit
from patchwood.store.folder import CATALOGUE_FILE, Store
from patchwood.store.queue import Claim
from patchwood.store.sqlite import copy_catalogue
from patchwood.store.tables import DatasetRow, PretrainedRow, Row, now
from tests.helpers import stored


@pytest.fixture
def opened(tmp_path, backend):
    with closing(Store(tmp_path, **backend(tmp_path))) as store:
        yield store


def test_the_migrations_build_the_tables_that_the_code_uses(opened):
    with opened.catalogue.read() as session:
        only_ours = {"include_name": lambda name, kind, _: kind != "table" or name in Row.metadata.tables}
        assert compare_metadata(MigrationContext.configure(session.connection(), opts=only_ours), Row.metadata) == []


def test_a_store_from_a_newer_release_is_refused(opened, tmp_path, backend):
    with opened.catalogue.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer"):
        Store(tmp_path, **backend(tmp_path))


@pytest.mark.parametrize("folder", ["with space", "100%41", "what?", "größe#1"])
def test_the_queue_shares_the_catalogue_and_its_transactions(tmp_path, folder):
    kept = uuid4()
    with closing(Store(tmp_path / folder)) as store:
        with store.catalogue.write() as session:
            store.queue.enqueue(session, kept)
        with store.catalogue.write() as session:
            store.queue.enqueue(session, uuid4())
            session.rollback()
        with store.catalogue.read() as session:
            assert session.scalars(text("SELECT workflow_uuid FROM workflow_status")).all() == [str(kept)]
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def keep(store, data):
    with Deposit(store) as deposit:
        digest = deposit.add(data)
        with deposit.recording() as session:
            session.add(PretrainedRow(name=digest, digest=digest))
    return digest


def test_a_blob_comes_back_whole_or_not_at_all_and_is_mended_by_adding_it_again(opened):
    digest = keep(opened, b"content")
    assert opened.blobs.get(digest) == b"content"
    for damaged in (b"contenT", b"content and more"):
        opened.blobs.put(digest, damaged)
        with pytest.raises(DamagedError, match="damaged"):
            opened.blobs.get(digest)
        opened.blobs.put(digest, b"content")
        assert opened.blobs.get(digest) == b"content"
    opened.blobs.remove([digest])
    with pytest.raises(DamagedError, match="missing"):
        opened.blobs.get(digest)


def test_a_deposit_that_fails_leaves_only_what_others_name(opened):
    kept = keep(opened, b"kept")
    with pytest.raises(ConflictError), Deposit(opened) as deposit:
        deposit.add(b"kept")
        deposit.add(b"refused")
        with deposit.recording():
            raise ConflictError
    assert stored(opened.blobs) == {kept}


@pytest.mark.parametrize("collector_dies", [False, True])
def test_a_blob_that_is_collected_before_its_row_is_committed_is_written_again(opened, collector_dies):
    data = bytes(5 * 1024**2)  # Large, so that it is there when `add` returns.
    with Deposit(opened) as deposit:
        digest = deposit.add(data)
        with opened.catalogue.write() as session:
            discard(session, [digest])
        opened.blobs.remove([digest]) if collector_dies else collect(opened)
        assert not opened.blobs.has(digest)
        with deposit.recording() as session:
            session.add(PretrainedRow(name="new", digest=digest))
    collect(opened)
    assert opened.blobs.get(digest) == data


def test_a_blob_that_a_silent_bucket_may_still_delete_is_not_taken_again_at_once(opened, monkeypatch):
    def time_out(digests):
        raise OutageError

    opened.blobs.put(digest_of(b"content"), b"content")
    monkeypatch.setattr(opened.blobs, "remove", time_out)
    with deleting(opened) as session:
        discard(session, [digest_of(b"content")])
    monkeypatch.undo()
    keep(opened, b"other")
    with pytest.raises(OutageError, match="may still be deleting"):
        keep(opened, b"content")
    monkeypatch.setattr("patchwood.store.collector.now", lambda: now() + timedelta(minutes=3))
    assert opened.blobs.get(keep(opened, b"content")) == b"content"


def test_a_rescued_job_goes_before_those_that_wait(opened):
    first, second = uuid4(), uuid4()
    for job in (first, second):
        with opened.catalogue.write() as session:
            opened.queue.enqueue(session, job)
    for _ in range(2):  # Two workers may notice a death together.
        opened.queue.hand_on(Claim(str(first), "dead"))
    waiting = sorted(opened.queue._list(status="ENQUEUED"), key=lambda own: own.priority)
    assert [own.workflow_id for own in waiting] == [f"{first}+", str(second)]


def test_the_sweep_frees_what_a_dead_writer_left_once_it_is_old(opened):
    kept, stray = keep(opened, b"kept"), digest_of(b"stray")
    opened.blobs.put(stray, b"stray")
    opened.blobs.files.put("ab/not-ours", b"text")
    sweep(opened)
    assert stored(opened.blobs) == {kept, stray}
    sweep(opened, grace=timedelta(seconds=-5))
    assert stored(opened.blobs) == {kept}
    assert opened.blobs.files.has("ab/not-ours")


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_new_catalogue_does_not_take_the_blobs_of_another(opened, tmp_path, backend, is_marked):
    digest, other = keep(opened, b"content"), tmp_path / "other"
    if not is_marked:
        opened.blobs.files.remove(["catalogue-id"])
    other.mkdir()
    (other / "blobs").symlink_to(tmp_path / "blobs")
    with pytest.raises(ConflictError, match="not this catalogue's place"):
        Store(other, blob_url=backend(tmp_path).get("blob_url"))
    with closing(Store(tmp_path, **backend(tmp_path))) as again:
        assert again.blobs.get(digest) == b"content"


def test_an_empty_catalogue_takes_no_second_place_for_blobs(opened, tmp_path, backend):
    other = tmp_path / "other"
    other.mkdir()
    if not (database_url := backend(tmp_path).get("database_url")):
        copy_catalogue(tmp_path / CATALOGUE_FILE, other / CATALOGUE_FILE)
    with pytest.raises(ConflictError, match="keeps its own elsewhere"):
        Store(other, database_url)


@pytest.mark.parametrize(
    ("variable", "value"),
    [("AWS_ENDPOINT_URL", "127.0.0.1:9"), ("AWS_ENDPOINT_URL", "http://127.0.0.1:9 "), ("AWS_ACCESS_KEY_ID", "id\r")],
)
def test_a_mistyped_variable_of_the_bucket_is_named(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInputError, match=variable):
        Bucket("s3://pictures")


def test_a_mistyped_option_of_the_database_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"PATCHWOOD_DATABASE_URL.*sslmod"):
        Store(tmp_path, "postgresql://127.0.0.1:9/any?sslmod=require")


def test_writers_of_several_processes_take_turns_and_a_reader_sees_one_moment(opened, tmp_path, backend):
    def count(session):
        return session.scalar(select(func.count(DatasetRow.id)))

    def add_next(store):
        with store.catalogue.write() as session:
            session.add(DatasetRow(name=str(count(session))))

    with closing(Store(tmp_path, **backend(tmp_path))) as other, opened.catalogue.read() as reader:
        before = count(reader)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(add_next, [opened, other] * 10))
        with other.catalogue.read() as later:
            assert (before, count(reader), count(later)) == (0, 0, 20)


def test_a_catalogue_that_stays_locked_is_unavailable_not_broken(tmp_path):
    with closing(Store(tmp_path)) as store, store.catalogue.write() as holder:
        holder.connection()
        with pytest.raises(UnavailableError, match="locked"), store.catalogue.read() as other:
            other.execute(text("PRAGMA busy_timeout = 0"))
            other.execute(text("DELETE FROM dataset"))


def test_a_damaged_catalogue_is_named(tmp_path):
    (tmp_path / "catalogue.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(DamagedError, match=r"catalogue\.sqlite is damaged"):
        Store(tmp_path)
