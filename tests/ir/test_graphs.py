import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from ogive.ir.graphs import connected_sets


@pytest.mark.parametrize("seed", range(10))
def test_connected_sets_are_scipys_components(seed):
    links, matrix = np.random.default_rng(seed).integers(30, size=(12, 3)), np.zeros((30, 30))
    matrix[links[:, :1], links] = 1
    count, labels = connected_components(matrix, directed=False)
    assert connected_sets(range(30), links.tolist()) == [np.flatnonzero(labels == k).tolist() for k in range(count)]
