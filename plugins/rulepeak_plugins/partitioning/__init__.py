"""Clusterers that split the rows around k centres or medoids."""

from rulepeak.hooks import hookimpl
from rulepeak.specs import ClustererSpec


@hookimpl
def rulepeak_clusterers() -> list[ClustererSpec]:
    return [
        ClustererSpec(
            "kmeans",
            "Finds k means with the least squared error; fast, for round clusters.",
            f"{__name__}.kmeans:KMeans",
            paper="Lloyd (1982), Least squares quantization in PCM",
            abilities=("predict", "centers"),
        ),
        ClustererSpec(
            "pam",
            "Finds the k most central rows, under any metric; needs all distances.",
            f"{__name__}.pam:PAM",
            paper="Kaufman and Rousseeuw (1990), Finding groups in data",
            abilities=("predict", "centers"),
        ),
        ClustererSpec(
            "clara",
            "Runs PAM on samples, for tables too large for all distances.",
            f"{__name__}.clara:CLARA",
            paper="Kaufman and Rousseeuw (1990), Finding groups in data",
            abilities=("predict", "centers"),
        ),
        ClustererSpec(
            "clarans",
            "Finds medoids by random swaps; between PAM and CLARA in cost and quality.",
            f"{__name__}.clarans:CLARANS",
            paper="Ng and Han (2002), CLARANS: a method for clustering objects",
            abilities=("predict", "centers"),
        ),
    ]
