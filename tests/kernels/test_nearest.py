import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from protnn.kernels.nearest import nearest, nearest_plain


def literal(x, codebook, exclude=None):
    distances = torch.stack([(x.double() - neuron.double()).square().sum(1) for neuron in codebook], 1)
    return (distances if exclude is None else distances.scatter(1, exclude[:, None], torch.inf)).argmin(1)


def sparse_counts(rows, features):
    return torch.zeros(rows, features).scatter_add_(
        1, torch.randint(features, (rows, 5)), torch.ones(rows, 5)
    )


DRAWS = {
    "normal": torch.randn,
    "far from the origin": lambda *shape: torch.randn(shape) + 10_000,
    "two distant clusters": lambda *shape: torch.randn(shape) + 10_000 * torch.randint(2, (shape[0], 1)),
    "ties": lambda *shape: torch.randint(3, shape).float(),
    "sparse": sparse_counts,
    "heavy tails": lambda *shape: torch.randn(shape) * torch.randn(shape[0], 1).mul(2).exp(),
    "tiny": lambda *shape: torch.randn(shape) * 1e-25,
    "huge": lambda *shape: torch.randn(shape) * 1e25,
    "constant": lambda *shape: torch.full(shape, 0.1),
}


def check(search, x, codebook):
    winners = literal(x, codebook)
    assert torch.equal(search(x, codebook, None), winners)
    if len(codebook) > 1:
        assert torch.equal(search(x, codebook, winners), literal(x, codebook, winners))


@pytest.mark.parametrize("search", [nearest, nearest_plain])
@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize(
    ("samples", "neurons", "features"), [(1, 1, 1), (700, 333, 21), (900, 70, 2), (50, 130, 400)]
)
def test_winners_are_exact(device, search, draw, samples, neurons, features):
    check(search, DRAWS[draw](samples, features).to(device), DRAWS[draw](neurons, features).to(device))


@given(st.integers(0, 1200), st.integers(1, 300), st.integers(1, 80), st.sampled_from(sorted(DRAWS)))
def test_any_shape(samples, neurons, features, draw):
    check(nearest, DRAWS[draw](samples, features), DRAWS[draw](neurons, features))


def test_many_samples_share_the_threads_and_outliers_leave_the_fast_pass():
    x = torch.randn(30_000, 20)
    x[1::997] *= 1000
    check(nearest, x, torch.randn(400, 20))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.int64])
def test_other_types_strides_and_autocast(device, dtype):
    x, codebook = (
        (10 + 3 * torch.randn(12, 600, device=device)).to(dtype).T,
        10 + torch.randn(90, 12, device=device),
    )
    with torch.autocast(device.type, torch.bfloat16):
        check(nearest, x, codebook)


def test_narrow_vector_units(tmp_path):
    """The kernels as a CPU without AVX-512 gets them."""
    program = (
        "import torch; from protnn.kernels.nearest import nearest, nearest_plain\n"
        "x, w = torch.randn(900, 9), torch.randn(77, 9); assert nearest(x, w).equal(nearest_plain(x, w))"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=os.environ | generic, check=True)


@pytest.mark.triton
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize(("samples", "neurons", "features"), [(1, 1, 1), (67, 70, 5), (9, 300, 37)])
def test_the_triton_kernel(draw, samples, neurons, features):
    fused = pytest.importorskip("protnn.kernels.cuda.nearest")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = DRAWS[draw](samples, features).T.contiguous().T
    check(fused.nearest, x.to(device), DRAWS[draw](neurons, features).to(device))
