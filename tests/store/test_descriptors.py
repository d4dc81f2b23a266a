import os
import shutil

import pytest

from patchwood.store.descriptors import DescriptorCache, JobCache


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: bytes(len(data)), lambda data: b""])
def test_a_damaged_entry_counts_as_missing(tmp_path, damage):
    cache = DescriptorCache(tmp_path)
    cache["key"] = b"descriptors"
    assert (cache.get("key"), cache.get("other")) == (b"descriptors", None)
    (path,) = tmp_path.glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    assert not cache.get("key")


def test_trimming_keeps_the_most_recently_used(tmp_path):
    cache = DescriptorCache(tmp_path)
    for age, key in enumerate(["deleted", "new", "old", "oldest"]):
        cache[key] = bytes(100)
        os.utime(next(tmp_path.glob(f"*/{key}")), (100 - age, 100 - age))
    cache.get("oldest")
    cache.trim(250, lambda digests: digests - {"deleted"})
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["new", "oldest"]


def test_a_job_remembers_only_what_fits(tmp_path, monkeypatch):
    monkeypatch.setattr("patchwood.store.descriptors._JOB_MEMORY_BYTES", 150)
    cache = JobCache(DescriptorCache(tmp_path / "files"))
    cache["first"] = cache["second"] = bytes(100)
    assert cache.get("second") == bytes(100)
    shutil.rmtree(tmp_path / "files")
    assert (cache.get("first"), cache.get("second")) == (bytes(100), None)
