"""A vector of 16 floats for kernels, one class to a lane.

numba vectorizes only inner loops, and cannot keep a block of sums in registers across an outer one.
These operations are plain LLVM vector instructions, which LLVM maps to whatever the CPU has.

numba's cache does not notice edits to this file: after one, delete the `__pycache__` beside it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_WORDS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    """numba's name for the vector."""


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """The place of `array.flat[index]`, for the first two arguments and a contiguous array."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index : index + WIDTH]` of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _FLOATS), align=4, typ=_FLOATS)

    return _LANES(array, types.intp), generate


@intrinsic
def load_pair(_: Any, array: Any, index: Any) -> Any:
    """The high and low halves of WIDTH uint32, each a bfloat16, which is the upper half of a float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = builder.load(_address(context, builder, signature, arguments, _WORDS), align=4, typ=_WORDS)
        halves = builder.and_(words, _WORDS([-(1 << 16)] * WIDTH)), builder.shl(words, _WORDS([16] * WIDTH))
        return context.make_tuple(builder, signature.return_type, [builder.bitcast(h, _FLOATS) for h in halves])

    return types.UniTuple(_LANES, 2)(array, types.intp), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing `array[index]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, word = _address(context, builder, signature, arguments, _WORDS), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        for_reading, to_keep, as_data = word(0), word(3), word(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, to_keep, as_data])

    return types.void(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[index : index + WIDTH] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, _FLOATS), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def add_square(_: Any, total: Any, value: Any, scale: Any, shift: Any) -> Any:
    """`total + (value * scale + shift) ** 2`, with the one `value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, value, scale, shift = arguments
        first = builder.insert_element(_FLOATS(ir.Undefined), value, ir.IntType(32)(0))
        value = builder.shuffle_vector(first, first, _WORDS([0] * WIDTH))
        fused = ("contract",)
        distance = builder.fadd(builder.fmul(value, scale, flags=fused), shift, flags=fused)
        return builder.fadd(builder.fmul(distance, distance, flags=fused), total, flags=fused)

    return _LANES(_LANES, types.float32, _LANES, _LANES), generate
