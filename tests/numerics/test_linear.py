import numpy as np
import pytest
from scipy.linalg import block_diag

from ogive.numerics import linear


def positive_definite(random, size):
    root = random.normal(size=(size, size + 5))
    return root @ root.T


@pytest.mark.parametrize("sizes", [(450,), (150, 150, 150), (1,) * 300 + (130, 2, 90), (399, 1)])
def test_block_diagonal_matrices_give_what_whole_ones_do(sizes):
    random = np.random.default_rng(len(sizes))
    matrix, meat = (
        block_diag(*(positive_definite(random, size) for size in sizes)),
        positive_definite(random, sum(sizes)),
    )
    inverse = np.linalg.inv(matrix)
    np.testing.assert_allclose(linear.inverse(matrix), inverse, atol=1e-9)
    np.testing.assert_allclose(linear.solve(linear.cholesky(matrix), meat[0]), inverse @ meat[0], atol=1e-7)
    np.testing.assert_allclose(linear.sandwich(inverse, meat), inverse @ meat @ inverse, atol=1e-7)
    matrix[-1, -1] = -1
    assert linear.cholesky(matrix) is None


def test_one_link_joins_two_blocks():
    random = np.random.default_rng(0)
    matrix = block_diag(*(positive_definite(random, 150) for _ in range(4)))
    matrix[10, 400] = matrix[400, 10] = 0.5
    np.testing.assert_allclose(linear.inverse(matrix), np.linalg.inv(matrix), atol=1e-9)
