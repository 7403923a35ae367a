"""Fuzzy c-means, and the methods that find centres as peaks of potential."""

from rulepeak.hooks import hookimpl
from rulepeak.specs import ClustererSpec


@hookimpl
def rulepeak_clusterers() -> list[ClustererSpec]:
    return [
        ClustererSpec(
            "fcm",
            "Fuzzy c-means: gives every row a membership of every cluster.",
            f"{__name__}.fcm:FuzzyCMeans",
            paper="Bezdek (1981), Pattern recognition with fuzzy objective function algorithms",
            abilities=("predict", "centers", "memberships"),
        ),
        ClustererSpec(
            "mountain",
            "Takes the densest nodes of a grid as centres; for a few columns only.",
            f"{__name__}.mountain:Mountain",
            paper="Yager and Filev (1994), Approximate clustering via the mountain method",
            abilities=("predict", "centers"),
        ),
        ClustererSpec(
            "subtractive",
            "Takes the densest rows as centres, one by one; needs no number of clusters.",
            f"{__name__}.subtractive:Subtractive",
            paper="Chiu (1994), Fuzzy model identification based on cluster estimation",
            abilities=("predict", "centers"),
        ),
    ]
