"""Arithmetic on `LANES` numbers at once, for use inside kernels.

A tree's leaves are too short for loops that the compiler vectorises: setting one up takes longer
than running it. A `Lanes` value is an LLVM vector, which stays in whatever registers the processor
has. A plain number stands for itself in every lane, and bit i of a mask stands for lane i.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from rulepeak.distances import vectors

LANES = 32
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_MASK, _WORD = ir.IntType(LANES), ir.IntType(64)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: Any, emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of `emit(builder, *arguments)`; arrays arrive as their addresses."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    return result(*(types.int64 if isinstance(k, types.Integer) else k for k in kinds)), generate


def _spread(builder: Any, value: Any) -> Any:
    return vectors.spread(builder, value, _VECTOR)


def _pairwise(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    def spread(builder: Any, a: Any, b: Any) -> Any:
        return emit(builder, _spread(builder, a), _spread(builder, b))

    return intrinsic(lambda _, a, b: _operation(result, spread, a, b))


def _across(emit: Callable[..., Any]) -> Any:
    def fold(builder: Any, vector: Any) -> Any:
        return vectors.fold(builder, vector, emit)

    return intrinsic(lambda _, a: _operation(types.float64, fold, a))


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset), align=8)


def _store(builder: Any, data: Any, offset: Any, value: Any) -> Any:
    builder.store(_spread(builder, value), _address(builder, data, offset), align=8)
    return cgutils.get_null_value(cgutils.voidptr_t)


def _select(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    chosen = builder.bitcast(builder.trunc(mask, _MASK), ir.VectorType(ir.IntType(1), LANES))
    return builder.select(chosen, _spread(builder, a), _spread(builder, b))


def _comparison(sign: str) -> Any:
    return _pairwise(
        lambda ll, a, b: ll.zext(ll.bitcast(ll.fcmp_ordered(sign, a, b), _MASK), _WORD), types.int64
    )


def _exchange(builder: Any, data: Any, place: Any, old: Any, new: Any) -> Any:
    outcome = builder.cmpxchg(builder.gep(data, [place]), old, new, "seq_cst")
    return builder.extract_value(outcome, 1)


#: Room for one `Lanes` on the stack, to be indexed like an array. Call it outside loops.
lane_buffer = intrinsic(
    lambda _: _operation(
        types.CPointer(types.float64), lambda ll: cgutils.alloca_once(ll, ir.DoubleType(), LANES)
    )
)
#: `load(array, offset)` and `store(array, offset, lanes)` count through a C array as if flat.
load = intrinsic(lambda _, array, at: _operation(_LANES, _load, array, at))
store = intrinsic(lambda _, array, at, a: _operation(types.none, _store, array, at, a))
spread = intrinsic(lambda _, number: _operation(_LANES, _spread, number))
#: `select(mask, a, b)` is a in the mask's lanes and b in the others.
select = intrinsic(lambda _, mask, a, b: _operation(_LANES, _select, mask, a, b))

add = _pairwise(ir.IRBuilder.fadd)
subtract = _pairwise(ir.IRBuilder.fsub)
multiply = _pairwise(ir.IRBuilder.fmul)
maximum, minimum = _pairwise(vectors.larger), _pairwise(vectors.smaller)
#: These give masks.
below, at_most = _comparison("<"), _comparison("<=")
least, greatest = _across(vectors.smaller), _across(vectors.larger)

bit_count = intrinsic(lambda _, mask: _operation(types.int64, ir.IRBuilder.ctpop, mask))
first_bit = intrinsic(
    lambda _, mask: _operation(types.int64, lambda ll, m: ll.cttz(m, cgutils.false_bit), mask)
)
#: `exchange(array, place, old, new)` writes `new` if `old` is still there, as one step among
#: threads, and says whether it did. The array holds 64-bit integers.
exchange = intrinsic(
    lambda _, array, at, old, new: _operation(types.boolean, _exchange, array, at, old, new)
)
