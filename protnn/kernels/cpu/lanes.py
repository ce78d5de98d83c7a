"""SIMD vectors for numba kernels.

numba vectorises loops but will not keep a tile of sums in registers, which is where a matrix kernel gets
its speed. `Lanes` is an LLVM vector of `WIDTH` floats; LLVM splits it into whatever registers the CPU has.
Indices count elements from the start of a C-contiguous array and are not checked.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic, models, register_model

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES

WIDTH = 64 if "+avx512f" in _FEATURES else 16
"""Six vectors of this width, and one being loaded, fill the CPU's registers."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{WIDTH}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = Lanes()


def _emits(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """An intrinsic's typing and code, in which array arguments arrive as pointers to their data."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    return signature, generate


def _address(builder: Any, data: Any, index: Any, kind: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any, fastmath: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments, fastmath=fastmath)


def _broadcast(builder: Any, value: Any, kind: Any = _VECTOR) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, kind.count)(None))


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return _emits(_LANES(types.float32), _broadcast)


@intrinsic
def load(_: Any, data: Any, index: Any) -> Any:
    return _emits(_LANES(data, types.intp), lambda b, data, index: b.load(_address(b, data, index), align=4))


@intrinsic
def store(_: Any, data: Any, index: Any, lanes: Any) -> Any:
    def emit(builder: Any, data: Any, index: Any, lanes: Any) -> None:
        builder.store(lanes, _address(builder, data, index), align=4)

    return _emits(types.void(data, types.intp, _LANES), emit)


@intrinsic
def add_product(_: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """`total + factor * lanes`, for a scalar `factor`."""
    return _emits(
        _LANES(_LANES, types.float32, _LANES),
        lambda b, total, factor, lanes: _call(b, "fmuladd", _VECTOR, _broadcast(b, factor), lanes, total),
    )


@intrinsic
def smallest(_: Any, lanes: Any) -> Any:
    return _emits(
        types.float32(_LANES),
        lambda b, lanes: _call(b, "vector.reduce.fmin", ir.FloatType(), lanes, fastmath=("nnan", "nsz")),
    )


@intrinsic
def at_most(_: Any, lanes: Any, limit: Any) -> Any:
    """A bit mask of the lanes that do not exceed `limit`. NaN counts as not exceeding it."""

    def emit(builder: Any, lanes: Any, limit: Any) -> Any:
        bits = builder.fcmp_unordered("<=", lanes, _broadcast(builder, limit))
        return builder.zext(builder.bitcast(bits, ir.IntType(WIDTH)), ir.IntType(64))

    return _emits(types.uint64(_LANES, types.float32), emit)


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    return _emits(types.intp(types.uint64), lambda b, mask: b.cttz(mask, ir.IntType(1)(1)))


# The same lanes read as int32, for CPUs that multiply pairs of int16 at twice the rate of float32.

HAS_PAIR_PRODUCTS = "+avx512vnni" in _FEATURES and WIDTH == 64
REGISTER = 16
_INTEGERS, _REGISTER = ir.VectorType(_INT, WIDTH), ir.VectorType(_INT, REGISTER)


def _pick(builder: Any, first: Any, second: Any, start: int, count: int) -> Any:
    return builder.shuffle_vector(
        first, second, ir.VectorType(_INT, count)(list(range(start, start + count)))
    )


def _registers(builder: Any, lanes: Any) -> list[Any]:
    integers = builder.bitcast(lanes, _INTEGERS)
    return [_pick(builder, integers, integers, start, REGISTER) for start in range(0, WIDTH, REGISTER)]


@intrinsic
def add_pair_products(_: Any, total: Any, pair: Any, lanes: Any) -> Any:
    """Add to each int32 lane the dot product of two int16 pairs: its own in `lanes`, and `pair`."""

    def emit(builder: Any, total: Any, pair: Any, lanes: Any) -> Any:
        kind = ir.FunctionType(_REGISTER, [_REGISTER] * 3)
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpdpwssd.512")
        pairs = _broadcast(builder, pair, _REGISTER)
        parts = zip(_registers(builder, total), _registers(builder, lanes), strict=True)
        a, b, c, d = (builder.call(instruction, [part, pairs, weights]) for part, weights in parts)
        halves = _pick(builder, a, b, 0, WIDTH // 2), _pick(builder, c, d, 0, WIDTH // 2)
        return builder.bitcast(_pick(builder, *halves, 0, WIDTH), _VECTOR)

    return _emits(_LANES(_LANES, types.int32, _LANES), emit)


@intrinsic
def store_folded(_: Any, data: Any, index: Any, lanes: Any) -> Any:
    """Store `REGISTER` int32 values: the smallest of every `REGISTER`-th lane."""

    def emit(builder: Any, data: Any, index: Any, lanes: Any) -> None:
        folded = reduce(
            lambda a, b: builder.select(builder.icmp_signed("<", a, b), a, b), _registers(builder, lanes)
        )
        builder.store(folded, builder.bitcast(builder.gep(data, [index]), _REGISTER.as_pointer()), align=4)

    return _emits(types.void(data, types.intp, _LANES), emit)


@intrinsic
def integers_at_most(_: Any, lanes: Any, limit: Any) -> Any:
    def emit(builder: Any, lanes: Any, limit: Any) -> Any:
        bits = builder.icmp_signed(
            "<=", builder.bitcast(lanes, _INTEGERS), _broadcast(builder, limit, _INTEGERS)
        )
        return builder.bitcast(bits, ir.IntType(WIDTH))

    return _emits(types.uint64(_LANES, types.int32), emit)


# A vector of eight float64, for sums that must keep their precision.

OCTET = 8
_DOUBLES = ir.VectorType(ir.DoubleType(), OCTET)


class Octet(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Octet")


@register_model(Octet)
class _OctetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


_OCTET = Octet()


@intrinsic
def zero_octet(_: Any) -> Any:
    return _emits(_OCTET(), lambda _: _DOUBLES(None))


@intrinsic
def add_octet(_: Any, total: Any, data: Any, index: Any) -> Any:
    def emit(builder: Any, total: Any, data: Any, index: Any) -> Any:
        return builder.fadd(total, builder.load(_address(builder, data, index, _DOUBLES), align=8))

    return _emits(_OCTET(_OCTET, data, types.intp), emit)


@intrinsic
def store_octet(_: Any, data: Any, octet: Any) -> Any:
    def emit(builder: Any, data: Any, octet: Any) -> None:
        builder.store(octet, _address(builder, data, _INT(0), _DOUBLES), align=8)

    return _emits(types.void(data, _OCTET), emit)
