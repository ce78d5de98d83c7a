"""The Triton kernels against their plain forms: on a GPU if there is one, and otherwise in the interpreter."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from protnn import SequenceBatch, kernels
from protnn.functional import Grid
from protnn.functional.graph import ranks
from protnn.functional.maps import stencil
from protnn.kernels.chain import sweep_plain
from protnn.kernels.counts import count_states_plain, count_words_plain
from protnn.kernels.lagged import lagged_sums_plain
from protnn.kernels.updates import Lesson
from protnn.nn import TopologyDecoder

pytest.importorskip("triton")
from protnn.kernels.cuda import chain, counts, lagged, nearest, updates

pytestmark = [pytest.mark.triton, pytest.mark.filterwarnings("ignore::RuntimeWarning")]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def ragged(*lengths):
    codes = torch.randint(21, (sum(lengths),), dtype=torch.uint8)
    return SequenceBatch(codes, torch.tensor([0, *lengths]).cumsum(0)).to(DEVICE)


@pytest.mark.parametrize("shifts", [(0,), (0, 1), (0, 4), (0, 1, 2)])
def test_words(shifts):
    batch, digits = ragged(0, 1, 2, 255, 256, 0, 258, 700), torch.randint(-1, 9, (len(shifts), 21))
    found = counts.count_words(batch, shifts, digits, 27, torch.int32)
    assert torch.equal(found, count_words_plain(batch, shifts, digits, 27))


def test_states():
    batch, moves = ragged(0, 1, 127, 128, 129, 0, 700), ranks("YTSKHQEDNRVWPFMLIGCA")
    assert torch.equal(counts.count_states(batch, moves, 10, torch.int32), count_states_plain(batch, moves))


@pytest.mark.parametrize(("columns", "max_lag"), [(1, 1), (3, 30), (11, 35)])
def test_lagged_sums(columns, max_lag):
    table = torch.nn.functional.pad(torch.randn(columns, 20, 20, dtype=torch.float64), (0, 1, 0, 1))
    batch = ragged(0, 1, 2, 29, 30, 31, 67)
    torch.testing.assert_close(
        lagged.lagged_sums(batch, table, max_lag), lagged_sums_plain(batch, table, max_lag)
    )


@pytest.fixture(params=["random", "ties", "barred"])
def problem(request):
    decoder, offsets = TopologyDecoder().to(DEVICE), ragged(1, 0, 70, 2, 33).offsets
    scores = 2 * torch.randn(106, 19, device=DEVICE)
    if request.param == "ties":
        scores = scores.sign()
    else:
        decoder.moves.data.normal_()
    if request.param == "barred":
        scores[torch.rand_like(scores) < 0.1] = -torch.inf
        scores[:, 0] = 0
    return scores, offsets, *(part.detach() for part in decoder._chain())


def test_best_path(problem):
    assert torch.equal(chain.best_path(*problem), sweep_plain(*problem, best=True)[1].argmax(1).byte())


def test_path_sums(problem):
    torch.testing.assert_close(
        chain.path_sums(*problem), sweep_plain(*problem, best=False), atol=1e-4, rtol=1e-4
    )


def test_a_sequence_with_no_path_sums_to_minus_infinity():
    scores = torch.zeros(40, 19, device=DEVICE)
    scores[3] = -torch.inf
    totals = chain.path_sums(scores, ragged(35, 5).offsets, *TopologyDecoder().to(DEVICE)._chain())[0]
    assert totals.isneginf().tolist() == [True, False]


def test_maps_of_different_shapes_learn_side_by_side():
    lessons = []
    for grid, columns in ((Grid(1, 1), 1), (Grid(5, 3, "hexagonal"), 17), (Grid(17, 16, toroidal=True), 3)):
        table, samples = (
            torch.randint(3, (rows, columns)).double() for rows in (grid.size, 9)
        )  # full of ties
        emphasis = torch.randint(1, 3, (columns,)).double()
        lessons.append(Lesson(table, samples, torch.rand(9), emphasis, stencil(grid, "triangular", 1)))
    found = updates.update_online([Lesson(*(part.to(DEVICE) for part in each)) for each in lessons])
    torch.testing.assert_close([table.cpu() for table in found], kernels.update_online(lessons))


def test_maps_share_a_search():
    samples, codebooks = [torch.randn(count, 5, device=DEVICE) for count in (3, 70, 1)], torch.randn(3, 9, 5)
    expected = [
        torch.cdist(x.cpu(), codebook).argmin(1) for x, codebook in zip(samples, codebooks, strict=True)
    ]
    found = nearest.nearest_each(samples, codebooks.to(DEVICE))
    torch.testing.assert_close([each.cpu() for each in found], expected)


def test_offsets_past_two_to_the_31():
    """Memory that is never touched costs nothing, so the batch can begin that far in."""
    near, start = ragged(40, 7), 2**31 + 5
    codes = torch.empty(start + 47, dtype=torch.uint8, device=DEVICE)
    codes[start:] = near.codes
    far = SequenceBatch(codes, near.offsets + start)
    table, digits = torch.randn(2, 21, 21, dtype=torch.float64), torch.randint(5, (2, 21))
    for kernel, *arguments in (
        (counts.count_words, (0, 1), digits, 9, torch.int32),
        (counts.count_states, ranks("YTSKHQEDNRVWPFMLIGCA"), 10, torch.int32),
        (lagged.lagged_sums, table, 3),
    ):
        torch.testing.assert_close(kernel(far, *arguments), kernel(near, *arguments))


@pytest.mark.parametrize("architecture", ["80", "90"])
def test_every_kernel_compiles_without_spilling(architecture):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    command = [sys.executable, Path(__file__).with_name("compile_kernels.py"), architecture]
    spills = json.loads(subprocess.check_output(command, env=environment))
    names = ("search", "words", "states", "sum_pairs", "sweep", "trace_back", "flow_back", "present")
    assert spills == dict.fromkeys(names, 0)
