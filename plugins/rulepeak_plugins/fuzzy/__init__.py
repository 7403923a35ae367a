"""Fuzzy c-means, and the methods that find centres as peaks of potential."""

from rulepeak.hooks import hookimpl
from rulepeak.specs import ClustererSpec


@hookimpl
def rulepeak_clusterers() -> list[ClustererSpec]:
    return [
        ClustererSpec(
            "subtractive",
            "Takes the densest rows as centres, one by one; needs no number of clusters.",
            f"{__name__}.subtractive:Subtractive",
            paper="Chiu (1994), Fuzzy model identification based on cluster estimation",
            abilities=("predict", "centers"),
        ),
    ]
