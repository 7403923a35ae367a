"""The C-index (Hubert and Levin 1976)."""

import numpy as np

from rulepeak.validation import Partition, UndefinedIndexError


def c_index(partition: Partition) -> float:
    """(S - least) / (most - least), where S adds up the distances within clusters.

    `least` and `most` are the smallest and largest sums of as many distances.
    """
    partition.require_clusters(2, spare_rows=1)
    first, second = np.triu_indices(len(partition), 1)
    distances = partition.distances[first, second]
    within = distances[partition.labels[first] == partition.labels[second]]
    distances.sort()
    least, most = distances[: len(within)].sum(), distances[-len(within) :].sum()
    if most == least:
        raise UndefinedIndexError("All the distances are equal.")
    return float((within.sum() - least) / (most - least))
