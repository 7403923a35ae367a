"""`LANES` numbers as one value, which a kernel can keep in vector registers across a loop.

LLVM vectorises only an innermost loop, so sums over columns would pass through memory. These
functions lower to its portable vector instructions; their Python bodies say what they compute.
`+`, `-`, `*` and `/` work lane by lane, and a plain number stands for all lanes.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import lower_builtin, models, register_model, type_callable

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances import vectors

F = TypeVar("F", bound=Callable[..., Any])
Lanes: TypeAlias = Any

#: Two registers: four such sums then hide the latency of multiply-add, and none spills.
LANES = 16 if "+avx512f" in codegen.get_host_cpu_features() else 8

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_VECTOR = ir.VectorType(_DOUBLE, LANES)


class LanesType(types.Type):
    """What Numba knows `Lanes` as."""


_TYPE = LanesType(f"lanes{LANES}")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _lowered(result: Any, generate: Callable[..., Any], count: int) -> Callable[[F], F]:
    """Inside a kernel, replace a function by `generate(context, builder, types, values)`."""

    def register(function: F) -> F:
        typers = {
            1: lambda a: result,
            2: lambda a, b: result,
            3: lambda a, b, c: result,
            4: lambda a, b, c, d: result,
            5: lambda a, b, c, d, e: result,
        }
        type_callable(function)(lambda _: typers[count])
        lower_builtin(function, *[types.Any] * count)(
            lambda context, builder, call, values: generate(context, builder, call.args, values)
        )
        function.__wrapped__ = generate  # type: ignore[attr-defined]  # for the kernels' cache
        return function

    return register


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    for kind, value in zip(kinds, values, strict=True):
        if kind != _TYPE:
            value = context.cast(builder, value, kind, types.float64)
        yield vectors.spread(builder, value, _VECTOR)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, of: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    index = [builder.sext(part, cgutils.intp_t) for part in index]
    pointer = cgutils.get_item_pointer(context, builder, kind, view, index)
    return builder.bitcast(pointer, of.as_pointer())


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{LANES}f64")
    return builder.call(function, values)


def _load(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    return builder.load(
        _address(context, builder, kinds[0], values[0], values[1:], _VECTOR), align=8
    )


@_lowered(_TYPE, _load, 3)
def load(array: FloatArray, row: int, start: int) -> Lanes:
    return array[row, start : start + LANES].copy()


def _store(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    address = _address(context, builder, kinds[0], values[0], values[1:3], _VECTOR)
    builder.store(values[3], address, align=8)
    return context.get_dummy_value()


@_lowered(types.none, _store, 4)
def store(array: FloatArray, row: int, start: int, value: Lanes) -> None:
    array[row, start : start + LANES] = value


@_lowered(_TYPE, lambda *call: next(_operands(*call)), 1)
def splat(value: float) -> Lanes:
    return np.full(LANES, value)


@_lowered(_TYPE, lambda *call: _call(call[1], "llvm.sqrt", *call[3]), 1)
def sqrt(value: Lanes) -> Lanes:
    return np.sqrt(value)


def _if_less(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    a, b, then, otherwise = _operands(context, builder, kinds, values)
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_lowered(_TYPE, _if_less, 4)
def if_less(a: Lanes | float, b: Lanes | float, then: Any, otherwise: Any) -> Lanes:
    return np.where(a < b, then, otherwise)


def _total(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    return vectors.fold(builder, values[0], ir.IRBuilder.fadd)


@_lowered(types.float64, _total, 1)
def total(value: Lanes) -> float:
    return float(value.sum())


def _least(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    return vectors.fold(builder, values[0], vectors.smaller)


@_lowered(types.float64, _least, 1)
def least(value: Lanes) -> float:
    return float(value.min())


def _prefetch(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    address = _address(context, builder, kinds[0], values[0], values[1:], ir.IntType(8))
    signature = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # to read, keep near, data
    return context.get_dummy_value()


@_lowered(types.none, _prefetch, 3)
def prefetch(array: FloatArray, row: int, column: int) -> None:
    """Start bringing a cell into the cache. It may lie outside the array."""


def _transpose(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    rows, picks, start, column, strip = values
    eight = ir.VectorType(_DOUBLE, 8)
    lines = []
    for i in range(8):
        place = [builder.add(start, start.type(i))]
        row = builder.load(_address(context, builder, kinds[1], picks, place, start.type))
        address = _address(context, builder, kinds[0], rows, [row, column], eight)
        lines.append(builder.load(address, align=8))
    for bit in (1, 2, 4):  # swap this bit of the row's number with that of the column's
        low = [8 + j - bit if j & bit else j for j in range(8)]
        high = [8 + j if j & bit else j + bit for j in range(8)]
        lines = [
            vectors.shuffle(builder, lines[i & ~bit], lines[i | bit], high if i & bit else low)
            for i in range(8)
        ]
    for j, line in enumerate(lines):
        place = [builder.add(column, column.type(j)), start]
        builder.store(line, _address(context, builder, kinds[4], strip, place, eight), align=8)
    return context.get_dummy_value()


@_lowered(types.none, _transpose, 5)
def transpose_eight(
    rows: FloatArray, picks: IntArray, start: int, column: int, strip: FloatArray
) -> None:
    square = rows[picks[start : start + 8], column : column + 8]
    strip[column : column + 8, start : start + 8] = square.T


def _arithmetic(function: Any, instruction: str) -> None:
    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        operands = _operands(context, builder, call.args, values)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(function)(lambda _: lambda a, b: _TYPE if _TYPE in (a, b) else None)
    for pair in ((LanesType, LanesType), (LanesType, types.Float), (types.Float, LanesType)):
        lower_builtin(function, *pair)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(getattr(operator, _name), _instruction)
    _arithmetic(getattr(operator, f"i{_name}"), _instruction)
