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


def softmax(logits: Doubles) -> Doubles:
    """Along the last axis. SciPy's would add a fifth of a second to a server's start."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return cast(Doubles, powers / powers.sum(axis=-1, keepdims=True))


def strips(length: int, size: int) -> list[slice]:
    """Cut work into parts for the pool. Sums are rounded part by part, so `size` must not depend on its threads."""
    return [slice(start, start + size) for start in range(0, length, size)]


def as_floats(array: NDArray[np.float32 | np.float16]) -> Floats:
    """`astype` for finite numbers, which NumPy widens one at a time."""
    if array.dtype != np.float16:
        return cast(Floats, array)
    return _widen(np.require(array, requirements=["C", "W"]).reshape(-1).view(np.uint16)).reshape(array.shape)


@kernel
def _widen(halves: NDArray[np.uint16]) -> Floats:
    bits = np.empty(len(halves), np.uint32)
    for i in range(len(halves)):
        bits[i] = (halves[i] & 0x8000) << 16 | (halves[i] & 0x7FFF) << 13
    floats = bits.view(np.float32)
    for i in range(len(floats)):
        floats[i] *= np.float32(2.0**112)  # The exponents' biases differ by so much.
    return floats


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
