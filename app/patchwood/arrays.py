"""Names for the array types, checks and small helpers for arrays, and the one way that kernels are compiled."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Counts = NDArray[np.int64]
Arrays = Mapping[str, NDArray[Any]]

Function = TypeVar("Function", bound=Callable[..., object])

# Every fast-math licence but "no infinities" and "no NaNs": an unsplit node's threshold is infinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL; the compute pool supplies the parallelism.

    numba's own parallel mode can abort the process when two threads enter it at once. Hot loops
    index whole arrays: taking a row counts a reference, which can cost more than the row's arithmetic.
    """
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": _FAST_MATH}
    return cast(Function, numba.njit(**options)(function))


def unit_length(vectors: Floats) -> Floats:
    """Scale along the last axis. A zero vector stays one."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return cast(Floats, vectors / np.maximum(lengths, np.float32(1e-12)))


def checked(arrays: Arrays, name: str, dtype: type, *shape: int | None, infinite: bool = False) -> NDArray[Any]:
    """Return a stored array, or raise ValueError. A length of None stands for any but zero."""
    array = arrays.get(name)
    if array is None or array.dtype != dtype or array.ndim != len(shape) or not array.size:
        raise ValueError(f"`{name}` is not {dtype.__name__} of shape {shape}")
    if any(wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)):
        raise ValueError(f"`{name}` does not have the shape {shape}")
    if not (array.min() > -np.inf and (infinite or array.max() < np.inf)):
        raise ValueError(f"`{name}` is not finite")
    return array
