"""VLFeat's dense SIFT and Fisher encoding, from Debian's libvlfeat-dev, through ctypes."""

import ctypes
import threading
from ctypes import POINTER, c_double, c_float, c_int, c_size_t, c_void_p
from functools import cache
from typing import Any

import numpy as np

from patchwood.arrays import Floats, Pixels


class _Filter(ctypes.Structure):
    """The start of VlDsiftFilter in vl/dsift.h. Its accessors are inline, so the library lacks them."""

    _fields_ = (
        ("size_steps_and_bounds", c_int * 8),
        ("geometry", c_int * 5),
        ("use_flat_window", c_int),
        ("window_size", c_double),
        ("frame_count", c_int),
        ("descriptor_size", c_int),
        ("frames", c_void_p),
        ("descriptors", POINTER(c_float)),
    )


_library = ctypes.CDLL("libvl.so.1")
_library.vl_dsift_new_basic.restype = POINTER(_Filter)
_library.vl_set_num_threads(c_size_t(1))
_FLOAT, _IMPROVED = 1, 3


@cache
def _filter(height: int, width: int, thread: int) -> Any:
    """Kept for reuse, so that VLFeat's time does not include setting it up."""
    handle = _library.vl_dsift_new_basic(width, height, 5, 5)
    handle.contents.use_flat_window = 1
    return handle


def dense_sift(pixels: Pixels) -> Floats:
    """Return (n, 128) for 20×20 patches, 5 apart, in the faster flat-window mode. The next call overwrites it."""
    image = pixels.astype(np.float32)
    handle = _filter(*image.shape, threading.get_ident())
    _library.vl_dsift_process(handle, image.ctypes.data_as(POINTER(c_float)))
    found = handle.contents
    return np.ctypeslib.as_array(found.descriptors, (found.frame_count, found.descriptor_size))


def fisher_vector(patches: Floats, means: Floats, variances: Floats, priors: Floats) -> Floats:
    """The improved vector of (n, dimensions) patches, for a mixture of diagonal Gaussians."""
    vector = np.empty(2 * means.size, np.float32)
    components, dimensions = map(c_size_t, means.shape)
    mixture = means.ctypes, dimensions, components, variances.ctypes, priors.ctypes
    _library.vl_fisher_encode(vector.ctypes, _FLOAT, *mixture, patches.ctypes, c_size_t(len(patches)), _IMPROVED)
    return vector
