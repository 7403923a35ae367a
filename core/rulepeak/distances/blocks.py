"""Several rows at once against a tile, for the jobs that visit all pairs.

Each value that is loaded from the tile then serves `BLOCK` rows, and the sums stay in registers.
On a table too wide for the first-level cache, that is three times as fast as a row at a time.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from rulepeak.arrays import FloatArray, IntArray
from rulepeak.distances import vectors
from rulepeak.distances.jit import kernel
from rulepeak.distances.metrics import COSINE, EUCLIDEAN, Metric
from rulepeak.distances.tiles import TILE, from_squares, stack_buffer, tile_unsquared

BLOCK = 4

#: Room for a block's distances, a row of `TILE` for each of its rows. See `tile_buffer`.
block_buffer = stack_buffer(BLOCK, TILE)


@kernel
def block_squares(
    rows: FloatArray, index: IntArray, tile: FloatArray, count: int, out: FloatArray
) -> None:
    """Set `out[r, :count]` to the squared Euclidean distances from `rows[index[r]]` to a tile.

    It takes the first `BLOCK` of `index`, or all if there are fewer. The tile must be `TILE`
    wide, and `out` a `block_buffer`.
    """
    _squares(rows, index, tile, count, out)


def _in_numpy(
    rows: FloatArray, index: IntArray, tile: FloatArray, count: int, out: FloatArray
) -> None:
    for r, i in enumerate(index[:BLOCK]):
        out[r, :count] = ((tile[:, :count] - rows[i, :, None]) ** 2).sum(axis=0)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """The loops in explicit vectors: left to itself, LLVM vectorises only an innermost loop."""
    rows, index, tile, out = (
        context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 2, 4)
    )
    # As many lanes as let a block's sums fill half of the vector registers.
    lanes = 32 if "+avx512f" in context.codegen().magic_tuple()[2] else 8
    vector, whole = ir.VectorType(ir.DoubleType(), lanes), cgutils.intp_t

    def vector_at(array: Any, row: Any, start: Any) -> Any:
        place = builder.add(builder.mul(row, whole(TILE)), start)
        return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())

    columns = builder.extract_value(rows.shape, 1)
    last = builder.sub(index.nitems, whole(1))
    starts = []
    for r in map(whole, range(BLOCK)):
        place = builder.select(builder.icmp_signed("<", r, last), r, last)
        number = builder.load(builder.gep(index.data, [place]))
        starts.append(builder.gep(rows.data, [builder.mul(number, columns)]))
    sums = [cgutils.alloca_once(builder, vector) for _ in starts]
    with cgutils.for_range_slice(builder, whole(0), arguments[3], whole(lanes)) as (start, _):
        for total in sums:
            builder.store(vector(None), total)
        with cgutils.for_range(builder, columns) as column:
            values = builder.load(vector_at(tile, column.index, start), align=8)
            for row, total in zip(starts, sums, strict=True):
                value = builder.load(builder.gep(row, [column.index]))
                difference = builder.fsub(values, vectors.spread(builder, value, vector))
                square = builder.fmul(difference, difference, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), square, flags=["contract"]), total)
        for r, total in enumerate(sums):
            builder.store(builder.load(total), vector_at(out, whole(r), start), align=8)


def _signature(_: Any, rows: Any, index: Any, tile: Any, count: Any, out: Any) -> Any:
    matrix = numba.float64[:, ::1]
    return numba.void(matrix, numba.intp[::1], matrix, numba.intp, matrix), _generate


_squares = _in_numpy if numba.config.DISABLE_JIT else intrinsic(_signature)


@kernel
def block_distances(
    metric: Metric, rows: FloatArray, index: IntArray, tile: FloatArray, count: int, out: FloatArray
) -> None:
    """As `block_squares`, for any metric."""
    squared = metric.code == EUCLIDEAN or metric.code == COSINE
    if squared:
        block_squares(rows, index, tile, count, out)
    for r in range(min(BLOCK, len(index))):
        if squared:
            from_squares(metric.code, count, out[r])
        else:
            tile_unsquared(metric, rows[index[r]], tile, count, out[r])
