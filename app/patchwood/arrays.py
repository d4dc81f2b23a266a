"""Names for the array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Counts = NDArray[np.int64]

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
