import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from patchwood.errors import TooLargeError
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.pictures.memory import PICTURE_MEMORY
from tests.helpers import encode
from tests.pictures.packing import as_file, tiny

BUDGET = 100_000
MEDIUM, LARGE = (encode(np.zeros((side, side), np.uint8)) for side in (120, 200))


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(PICTURE_MEMORY, "size", BUDGET)


def is_waiting(future):
    return not wait([future], timeout=0.1).done


def test_decodes_wait_for_memory_in_the_order_of_their_coming():
    with ThreadPoolExecutor(2) as threads:
        with PICTURE_MEMORY.borrow(BUDGET // 2):
            assert threads.submit(decode, tiny(), 1).result(10).shape == (8, 8)
            medium = threads.submit(decode, MEDIUM, 1)
            assert is_waiting(medium)
            small = threads.submit(decode, tiny(), 1)
            assert is_waiting(small)
        assert (medium.result(10).shape, small.result(10).shape) == ((120, 120), (8, 8))


def test_a_picture_that_could_never_fit_is_refused_unless_it_was_admitted_before():
    with pytest.raises(TooLargeError, match="PATCHWOOD_PICTURE_MEMORY_BYTES"):
        decode(LARGE, 1, max_pixels=10**8)
    assert decode(LARGE, 1).shape == (200, 200)


def test_a_large_file_is_not_read_until_it_has_the_memory_to_itself():
    opened = threading.Event()
    file = File("large", 10**8, lambda: opened.set() or as_file("", tiny()).open())

    def read_and_decode():
        with file.picture_bytes(10**9) as data:
            return decode(data, 1)

    with ThreadPoolExecutor(1) as threads:
        with PICTURE_MEMORY.borrow(1):
            pixels = threads.submit(read_and_decode)
            assert not opened.wait(0.1)
        assert pixels.result(10).shape == (8, 8)
