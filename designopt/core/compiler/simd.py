"""The vector loops that all the linear algebra runs on.

Rows are a few dozen numbers long, too short for the auto-vectoriser, so these loops name their
vectors through Numba's extension API. LLVM maps them to whatever the processor has. They run on
to a multiple of `STRIP`: rows are padded to that length, with zeros.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from designopt.core.compiler.jit import inline
from designopt.model.arrays import Floats, Ints

LANES = 8
STRIP = 4 * LANES

_LEAST_VARIANCE = 1e-9  # keeps rounding from passing for a gain

Operation = Callable[[Any, Any, Any], Any]  # of an LLVM builder and two values

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Vector(types.Type):
    pass


_vector = _Vector("Vector")


@register_model(_Vector)
class _Register(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def _load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _vector(array, types.intp), generate


@intrinsic
def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.none(array, types.intp, vector), generate


@intrinsic
def _repeat(_: Any, number: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _vector(types.float64), generate


@intrinsic
def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.fadd(
            builder.fmul(*args[:2], flags=["contract"]), args[2], flags=["contract"]
        )

    return _vector(a, b, c), generate


def _lane_by_lane(operation: Operation) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _vector(a, b), lambda _, builder, __, args: operation(builder, *args)

    return apply


def _across_lanes(operation: Operation) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        terms = [builder.extract_element(args[0], ir.IntType(32)(lane)) for lane in range(LANES)]
        while half := len(terms) // 2:
            terms = [operation(builder, terms[i], terms[i + half]) for i in range(half)]
        return terms[0]

    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        return types.float64(vector), generate

    return reduce


def _select_larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


_multiply, _divide = _lane_by_lane(ir.IRBuilder.fmul), _lane_by_lane(ir.IRBuilder.fdiv)
_larger, _largest = _lane_by_lane(_select_larger), _across_lanes(_select_larger)
_sum = _across_lanes(ir.IRBuilder.fadd)


def padded(*shape: int) -> Floats:
    """Zeros whose rows are long enough for these loops, and start on cache lines."""
    # An odd number of lines keeps a column from falling into one cache set.
    shape = (*shape[:-1], -(-shape[-1] // STRIP) * STRIP + LANES)
    size = math.prod(shape)
    buffer = np.zeros(size + LANES)
    start = -buffer.ctypes.data // 8 % LANES
    return buffer[start : start + size].reshape(shape)


@inline
def dot(a: Floats, b: Floats, length: int) -> float:
    even, odd = _repeat(0.0), _repeat(0.0)
    for at in range(0, length, 2 * LANES):
        even = _multiply_add(_load(a, at), _load(b, at), even)
        odd = _multiply_add(_load(a, at + LANES), _load(b, at + LANES), odd)
    return _sum(_multiply_add(even, _repeat(1.0), odd))


@inline
def combine(
    out: Floats, keep: bool, matrix: Floats, rows: Ints, factors: Floats, count: int, length: int
) -> None:
    """Set `out` to (or with `keep`, raise it by) the sum of `factors[i] * matrix[rows[i]]`."""
    stride = matrix.shape[1]
    for at in range(0, length, STRIP):
        a = b = c = d = _repeat(0.0)
        if keep:
            a, b = _load(out, at), _load(out, at + LANES)
            c, d = _load(out, at + 2 * LANES), _load(out, at + 3 * LANES)
        for i in range(count):
            factor, start = _repeat(factors[i]), rows[i] * stride + at
            a = _multiply_add(factor, _load(matrix, start), a)
            b = _multiply_add(factor, _load(matrix, start + LANES), b)
            c = _multiply_add(factor, _load(matrix, start + 2 * LANES), c)
            d = _multiply_add(factor, _load(matrix, start + 3 * LANES), d)
        _store(out, at, a)
        _store(out, at + LANES, b)
        _store(out, at + 2 * LANES, c)
        _store(out, at + 3 * LANES, d)


@inline
def add_ratios(
    out: Floats,
    base: Floats,
    scale: float,
    r: Floats,
    s: Floats,
    u: Floats,
    a: float,
    b: float,
    length: int,
) -> float:
    """Set `out` to `base + scale * (r + a u)^2 / (s + b u^2)`, and return its largest number."""
    most = _repeat(-math.inf)
    for at in range(0, length, LANES):
        own = _load(u, at)
        top = _multiply_add(_repeat(a), own, _load(r, at))
        bottom = _multiply_add(_multiply(_repeat(b), own), own, _load(s, at))
        ratio = _divide(_multiply(top, top), _larger(bottom, _repeat(_LEAST_VARIANCE)))
        total = _multiply_add(_repeat(scale), ratio, _load(base, at))
        _store(out, at, total)
        most = _larger(total, most)
    return _largest(most)
