import numpy as np
import pytest

from ogive.threads import run_all, sum_over


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("OGIVE_THREADS", "3")


def test_answers_keep_the_tasks_order():
    assert run_all(lambda k: k * k, range(50), 1.0) == [k * k for k in range(50)]
    assert sum_over(lambda k: np.full(2, k, np.float32), range(50), 1.0).tolist() == [1225, 1225]


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_all(lambda k: 1 / (k - 30), range(50), 1.0)
