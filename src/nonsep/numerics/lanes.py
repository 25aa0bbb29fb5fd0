"""A Numba type that holds `WIDTH` numbers and does arithmetic on all at once.

LLVM will not vectorise a loop over votes that contains a loop over dimensions. With this type the
kernels say what is vectorised, and so serve any number of dimensions from one compilation. LLVM
splits the lanes over whatever registers the processor has.

`+`, `-`, `*` and `/` work on two `Lanes`, or on `Lanes` and a number. The result is in single
precision unless either is `Lanes` of doubles. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from nonsep.numerics.compiled import jitable

# Four AVX2 registers: enough independent work to hide the latency of a polynomial.
WIDTH = 32

Lanes = Any
Emit = Callable[[Any, Any, Any], Any]

_FUSE = ("contract",)
_LINE = 64  # Bytes.


class _LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for a vector of floats, with the layout of their bits."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype, bits = dtype, np.finfo(dtype.name)
        number = ir.FloatType() if dtype == types.float32 else ir.DoubleType()
        self.vector = ir.VectorType(number, WIDTH)
        self.integers = ir.VectorType(ir.IntType(dtype.bitwidth), WIDTH)
        self.fraction = self.integers([bits.nmant] * WIDTH)  # How many bits lie below the exponent.
        self.bias = self.integers([bits.maxexp - 1] * WIDTH)


_SINGLES, _DOUBLES = _LanesType(types.float32), _LanesType(types.float64)
_HOLDING = {types.int8: _SINGLES, types.float32: _SINGLES, types.float64: _DOUBLES}
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


@jitable
def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """A matrix that starts on a cache line. Lanes that straddle two load and store far slower."""
    spacious = np.zeros(rows * columns + _LINE, dtype)
    first = -np.int64(spacious.ctypes.data) % _LINE // spacious.itemsize
    return spacious[first : first + rows * columns].reshape((rows, columns))


@jitable
def padded_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """The same, widened to a whole number of lanes."""
    zeros: NDArray[Any] = aligned_zeros(rows, columns + -columns % WIDTH, dtype)
    return zeros


def pad(matrix: NDArray[Any], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A copy of `matrix` with columns of zeros added, up to a whole number of lanes."""
    padded: NDArray[Any] = padded_zeros(len(matrix), matrix.shape[1], dtype)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _widen(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, _LanesType):
        convert = builder.fpext if wanted == _DOUBLES else builder.fptrunc
        return value if given == wanted else convert(value, wanted.vector)
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(wanted.vector(None), number, ir.IntType(32)(0))
    return _pick(builder, first, [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.bitcast(pointer, vector.as_pointer())


def _conversion(wanted: Any) -> Callable[..., Any]:
    @_intrinsic
    def apply(_: Any, given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _widen(context, builder, arguments[0], given, wanted)

        return wanted(given), generate

    return apply


# The same number in every lane, or lanes of the other precision.
singles, doubles = _conversion(_SINGLES), _conversion(_DOUBLES)


@_intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + WIDTH]`, of a C-ordered matrix of floats or of int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return builder.sitofp(values, _SINGLES.vector) if array.dtype == types.int8 else values

    if array.layout == "C" and array.dtype in _HOLDING:
        return _HOLDING[array.dtype](array, row, column), generate
    return None


@_intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Hint that `array[row, column]` will soon be read. It may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        given = [
            address,
            *map(cgutils.int32_t, (0, 3, 1)),
        ]  # Read, nearest cache, data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), given
        )

    return types.none(array, row, column), generate


@_intrinsic
def store(_: Any, array: Any, row: Any, column: Any, values: Any) -> Any:
    """Set `array[row, column : column + WIDTH]`, of a C-ordered matrix of the same floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=1)

    if array.layout == "C" and array.dtype == values.dtype:
        return types.none(array, row, column, values), generate
    return None


@_intrinsic
def polynomial(_: Any, coefficients: Any, kind: Any) -> Any:
    """By Horner's rule, from a tuple of coefficients with the highest first."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = zip(cgutils.unpack_tuple(builder, arguments[0]), coefficients, strict=True)
        value, *rest = (_widen(context, builder, *each, kind) for each in numbers)
        for term in rest:
            value = _add(builder, builder.fmul(value, arguments[1], flags=_FUSE), term)
        return value

    return kind(coefficients, kind), generate


def _whole(builder: Any, values: Any, kind: Any) -> Any:
    # By way of 32 bits, since few processors convert 64 at once.
    integers = builder.fptosi(values, _SINGLES.integers)
    return builder.sext(integers, kind.integers)


@_intrinsic
def power_of_two(_: Any, kind: Any) -> Any:
    """2 to the power of the whole part of each lane. The result must be a normal float."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(_whole(builder, arguments[0], kind), kind.bias)
        return builder.bitcast(builder.shl(biased, kind.fraction), kind.vector)

    return kind(kind), generate


@_intrinsic
def whole_part(_: Any, kind: Any) -> Any:
    """Each lane, rounded toward zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(_whole(builder, arguments[0], kind), kind.vector)

    return kind(kind), generate


@_intrinsic
def exponent_of(_: Any, kind: Any) -> Any:
    """The binary logarithm of each positive lane, rounded down."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.lshr(builder.bitcast(arguments[0], kind.integers), kind.fraction)
        exponents = builder.trunc(builder.sub(biased, kind.bias), _SINGLES.integers)
        return builder.sitofp(exponents, kind.vector)

    return kind(kind), generate


@_intrinsic
def if_negative(_: Any, test: Any, kind: Any, other: Any) -> Any:
    """The second argument in the lanes where the first is below 0, and elsewhere the third."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        below = builder.fcmp_ordered("<", arguments[0], test.vector(None))
        return builder.select(below, *arguments[1:])

    return (kind(test, kind, kind), generate) if other == kind else None


@_intrinsic
def any_negative(_: Any, test: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        below, bits = builder.fcmp_ordered("<", arguments[0], test.vector(None)), ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(below, bits), bits(0))

    return types.boolean(test), generate


def _wider(left: Any, right: Any) -> Any:
    return _DOUBLES if _DOUBLES in (left, right) else _SINGLES


def _on_both(emit: Emit, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pairs = zip(arguments, signature.args, strict=True)
    return emit(builder, *(_widen(context, builder, *p, signature.return_type) for p in pairs))


def _lanewise(emit: Emit) -> Callable[..., Any]:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _wider(left, right)(left, right), partial(_on_both, emit)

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

        return values.dtype(values), generate

    return apply


def _define(symbol: Any, emit: Emit) -> None:
    """Without a function of its own, which Numba would compile for each pair of types."""

    def typer(left: Any, right: Any) -> Any:
        return _wider(left, right) if {left, right} & {_SINGLES, _DOUBLES} else None

    type_callable(symbol)(lambda _: typer)
    for pair in product((_LanesType, types.Number), repeat=2):
        if _LanesType in pair:
            lower_builtin(symbol, *pair)(partial(_on_both, emit))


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
