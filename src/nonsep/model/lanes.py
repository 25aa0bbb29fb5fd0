"""A Numba type that holds `WIDTH` single-precision numbers and does arithmetic on all at once.

LLVM will not vectorise a loop over votes that contains a loop over dimensions. With this type the
kernels say what is vectorised, and so serve any number of dimensions from one compilation. LLVM
splits the lanes over whatever registers the processor has.

`+`, `-`, `*` and `/` work on two `Lanes`, or on `Lanes` and a number. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Four AVX2 registers: enough independent work to hide the latency of a polynomial.
WIDTH = 32

Lanes = Any
Emit = Callable[[Any, Any, Any], Any]

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FUSE = ("contract",)


class _LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for the vector."""


_LANES = _LanesType("Lanes")
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _widen(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    single = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(ir.Constant(_VECTOR, None), single, ir.IntType(32)(0))
    return _pick(builder, first, [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.bitcast(pointer, vector.as_pointer())


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _widen(context, builder, arguments[0], number)

    return _LANES(number), generate


@_intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + WIDTH]`, of a C-ordered float32 or int8 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return builder.sitofp(values, _VECTOR) if array.dtype == types.int8 else values

    if array.layout == "C" and array.dtype in (types.float32, types.int8):
        return _LANES(array, row, column), generate
    return None


@_intrinsic
def store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """Set `array[row, column : column + WIDTH]`, of a C-ordered float32 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=1)

    if array.layout == "C" and array.dtype == types.float32:
        return types.none(array, row, column, values), generate
    return None


@_intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """2 to the power of the whole part of each lane, which must lie between −126 and 127."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(ir.IntType(32), WIDTH)
        biased = builder.add(builder.fptosi(arguments[0], integers), integers([127] * WIDTH))
        return builder.bitcast(builder.shl(biased, integers([23] * WIDTH)), _VECTOR)

    return _LANES(exponents), generate


@_intrinsic
def whole_part(_: Any, values: Any) -> Any:
    """Each lane, rounded toward zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = builder.fptosi(arguments[0], ir.VectorType(ir.IntType(32), WIDTH))
        return builder.sitofp(integers, _VECTOR)

    return _LANES(values), generate


def _lanewise(emit: Emit) -> Callable[..., Any]:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            a = _widen(context, builder, arguments[0], left)
            return emit(builder, a, _widen(context, builder, arguments[1], right))

        return _LANES(left, right), generate

    return apply


def _reduction(emit: Emit) -> Callable[..., Any]:
    @_intrinsic
    def apply(_: Any, values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            while half := vector.type.count // 2:
                low, high = range(half), range(half, 2 * half)
                vector = emit(builder, _pick(builder, vector, low), _pick(builder, vector, high))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return types.float32(values), generate

    return apply


def _define(symbol: Any, emit: Emit) -> None:
    apply = _lanewise(emit)
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_FUSE)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


_define(operator.add, _add)
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))

minimum = _lanewise(_smaller)
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
total = _reduction(_add)
least = _reduction(_smaller)
