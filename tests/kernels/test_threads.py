import multiprocessing
import threading
from functools import partial

import pytest
import torch

import protnn
from protnn.kernels.threads import side_by_side


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def meet():
    """Returns only if two jobs really run at once."""
    return sorted(side_by_side([partial(threading.Barrier(2).wait, 20)] * 2))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_jobs_run_at_once_also_after_a_fork():
    assert meet() == [0, 1]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(meet).get(60) == [0, 1]


def test_results_keep_their_order_when_nested():
    inner = [partial(pow, n, 2) for n in range(5)]
    assert side_by_side([partial(side_by_side, inner[n:]) for n in range(3)]) == [
        [0, 1, 4, 9, 16][n:] for n in range(3)
    ]


@pytest.mark.parametrize("error", [protnn.InputError, KeyboardInterrupt])
def test_errors_reach_the_caller(error):
    def fail():
        raise error

    with pytest.raises(error):
        side_by_side([int, fail, int])


def test_chunks_side_by_side_give_the_topologies_of_one_chunk(fasta):
    model = protnn.load("fast")
    whole = model.predict(fasta)
    model.residues_at_once = 1
    assert [(each.id, each.labels) for each in model.predict(fasta)] == [
        (each.id, each.labels) for each in whole
    ]
