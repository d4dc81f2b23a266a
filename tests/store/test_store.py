from contextlib import closing
from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from patchwood.errors import ConflictError, DamagedError, UnavailableError
from patchwood.store.folder import Store
from patchwood.store.tables import Row


@pytest.fixture
def opened(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


def test_the_migrations_build_the_tables_that_the_code_uses(opened):
    with opened.catalogue.read() as session:
        only_ours = {"include_name": lambda name, kind, _: kind != "table" or name in Row.metadata.tables}
        assert compare_metadata(MigrationContext.configure(session.connection(), opts=only_ours), Row.metadata) == []


def test_a_store_from_a_newer_release_is_refused(opened, tmp_path):
    with opened.catalogue.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer"):
        Store(tmp_path)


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


def test_a_blob_comes_back_whole_or_not_at_all(opened, tmp_path):
    (digest,) = opened.blobs.put([b"content"])
    assert opened.blobs.get(digest) == b"content"
    (path,) = tmp_path.rglob(digest)
    path.write_bytes(b"contenT")
    with pytest.raises(DamagedError, match="damaged"):
        opened.blobs.get(digest)
    path.unlink()
    with pytest.raises(DamagedError, match="missing"):
        opened.blobs.get(digest)


def test_a_blob_is_written_again_only_if_it_is_damaged(opened, tmp_path):
    (digest,) = opened.blobs.put([b"content"])
    (path,) = tmp_path.rglob(digest)
    first = path.stat()
    opened.blobs.put([b"content"])
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (first.st_ino, first.st_mtime_ns)
    path.write_bytes(b"contenT")
    opened.blobs.put([b"content"])
    assert opened.blobs.get(digest) == b"content"


def test_a_catalogue_that_stays_locked_is_unavailable_not_broken(opened):
    with opened.catalogue.write() as holder, opened.catalogue.read() as other:
        holder.connection()
        other.execute(text("PRAGMA busy_timeout = 0"))
        with pytest.raises(UnavailableError, match="locked"):
            other.execute(text("DELETE FROM dataset"))


def test_live_workers_have_distinct_names(opened, tmp_path):
    with closing(Store(tmp_path)) as other:
        assert [opened.claim_worker_name(), other.claim_worker_name()] == ["worker-1", "worker-2"]
