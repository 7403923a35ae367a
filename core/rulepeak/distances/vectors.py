"""The LLVM vector instructions that `lanes`, `neighbours.lanes` and `blocks` all emit.

Those three differ on purpose. Sums over centres fuse multiply and add, in as many lanes as suit
the processor; the neighbour search must not fuse, and its lanes are the rows of a leaf.
Import this module whole, so that the kernels' cache sees when it changes.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir

INDEX = ir.IntType(32)


def shuffle(builder: Any, a: Any, b: Any, places: Iterable[int]) -> Any:
    """The lanes at `places`, counting through `a` and then `b`."""
    places = list(places)
    return builder.shuffle_vector(a, b, ir.VectorType(INDEX, len(places))(places))


def spread(builder: Any, value: Any, vector: Any) -> Any:
    """A number in every lane of the type `vector`. A vector stays as it is."""
    if value.type == vector:
        return value
    first = builder.insert_element(vector(ir.Undefined), value, INDEX(0))
    return shuffle(builder, first, first, [0] * vector.count)


def fold(builder: Any, value: Any, join: Callable[[Any, Any, Any], Any]) -> Any:
    """One number from all lanes, by `join(builder, low half, high half)`."""
    while half := value.type.count // 2:
        halves = (shuffle(builder, value, value, range(at, at + half)) for at in (0, half))
        value = join(builder, *halves)
    return builder.extract_element(value, INDEX(0))


def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)
