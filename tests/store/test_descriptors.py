import os

import pytest

from patchwood.store.descriptors import DescriptorCache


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
    cache.trim(250, lambda digest: digest != "deleted")
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["new", "oldest"]
