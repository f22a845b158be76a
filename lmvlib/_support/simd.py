"""A vector of 16 float32 lanes for Numba kernels.

Numba vectorises simple loops by itself, but will not hold several running sums
in registers. With this type a kernel says so directly. `+`, `-` and `*` act lane
by lane, and LLVM maps the 16 lanes to whatever registers the processor has.

Numba's cache does not notice a change to this file: run `make clean` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# Its type hints do not know that a caller omits the first argument.
intrinsic: Any = extending.intrinsic

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


def padded(n: int) -> int:
    """Round `n` up to a whole number of vectors."""
    return -(-n // LANES) * LANES


class VectorType(types.Type):
    """Numba's name for the vector."""


vector = VectorType("float32x16")
register_model(VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS)
)


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), kind.as_pointer())


def _shuffle(builder: Any, v: Any, lanes: Any) -> Any:
    """Pick lanes of `v`; lane number LANES is zero."""
    return builder.shuffle_vector(v, _FLOATS(None), _INTS(list(lanes)))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read `array.flat[offset:offset + 16]`, of float32 or int32, unchecked."""
    if array.layout != "C" or array.dtype not in (types.float32, types.int32):
        return None

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _FLOATS if array.dtype == types.float32 else _INTS
        v = builder.load(_address(context, builder, signature, args, kind), align=4)
        return v if kind is _FLOATS else builder.sitofp(v, _FLOATS)

    return vector(array, types.intp), code


@intrinsic
def store(_: Any, array: Any, offset: Any, v: Any) -> Any:
    """Write `array.flat[offset:offset + 16]`, of float32, unchecked."""
    if array.layout != "C" or array.dtype != types.float32:
        return None

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, _FLOATS)
        builder.store(args[2], address, align=4)

    return types.none(array, types.intp, vector), code


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Copy one number to every lane."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), args[0], ir.IntType(32)(0))
        return _shuffle(builder, first, [0] * LANES)

    return vector(types.float32), code


@intrinsic
def total(_: Any, v: Any) -> Any:
    """Sum of the lanes, by halving."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        v = args[0]
        for half in (8, 4, 2, 1):
            v = builder.fadd(v, _shuffle(builder, v, (i ^ half for i in range(LANES))))
        return builder.extract_element(v, ir.IntType(32)(0))

    return types.float32(vector), code


@intrinsic
def count_above(_: Any, v: Any, bound: Any) -> Any:
    """The number of lanes in which `v` exceeds the vector `bound`."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.zext(builder.ctpop(bits), cgutils.intp_t)

    return types.intp(vector, vector), code


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """1 in the lanes where a <= b, and 0 in the others."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ones = _FLOATS([1.0] * LANES)
        return builder.select(builder.fcmp_ordered("<=", *args), ones, _FLOATS(None))

    return vector(vector, vector), code


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller of two vectors, lane by lane."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return vector(vector, vector), code


def _lane_by_lane(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            # "contract" lets a + b * c become one fused multiply-add.
            return getattr(builder, instruction)(*args, flags=["contract"])

        return vector(vector, vector), code

    overload(operation, strict=False)(
        lambda a, b: (lambda a, b: apply(a, b)) if a == b == vector else None
    )


_lane_by_lane(operator.add, "fadd")
_lane_by_lane(operator.iadd, "fadd")
_lane_by_lane(operator.sub, "fsub")
_lane_by_lane(operator.mul, "fmul")


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for `array.flat[offset]` to be brought into the cache. Any offset is safe."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, ir.IntType(8))
        hints = [cgutils.int32_t(n) for n in (0, 3, 1)]  # to read, soon, as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(h.type for h in hints)])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, *hints])

    return types.none(array, types.intp), code
