"""Build each Triton kernel for a GPU architecture, as the product calls it, and print what it spills.

It runs in its own process, because Triton's interpreter and its compiler exclude one another.
"""

import json
import re
import subprocess
import sys
import tempfile

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from protnn import SequenceBatch
from protnn.functional import Grid
from protnn.functional.maps import stencil
from protnn.kernels.cuda import chain, counts, lagged, nearest, updates
from protnn.kernels.updates import Lesson
from protnn.nn import TopologyDecoder

spills = {}


def build(kernel, grid, *arguments, warps, **constants):
    kinds = [mangle_type(each) for each in arguments] + ["constexpr"] * len(constants)
    source = ASTSource(kernel, dict(zip(kernel.arg_names, kinds, strict=True)), constants)
    built = triton.compile(source, GPUTarget("cuda", int(sys.argv[1]), 32), {"num_warps": warps})
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(built.asm["cubin"])
        file.flush()
        usage = subprocess.check_output(
            [triton.knobs.nvidia.cuobjdump.path, "-res-usage", file.name], text=True
        )
    stack = int(re.search(r"STACK:(\d+)", usage)[1])
    spills[kernel.__name__] = max(spills.get(kernel.__name__, 0), stack)


if __name__ == "__main__":
    for module in (chain, counts, lagged, nearest, updates):
        module.launch = build
    batch, x = SequenceBatch.from_strings(["MKTAYIAKQR", "LLV"]), torch.rand(100, 20)
    for exclude in (None, torch.zeros(100, dtype=torch.int64)):
        nearest.nearest(x, x, exclude)
    counts.count_words(batch, (0, 1), torch.zeros(2, 21, dtype=torch.int64), 400, torch.float32)
    counts.count_states(batch, torch.arange(21), 10, torch.float32)
    for columns, lags in ((16, 30), (1, 30), (21, 1)):
        lagged.lagged_sums(batch, torch.zeros(columns, 21, 21, dtype=torch.float64), lags)
    for function in (chain.best_path, chain.path_sums):
        function(torch.zeros(13, 19), batch.offsets, *TopologyDecoder()._chain())
    neighbourhood = stencil(Grid(40, 40), "triangular", 3)
    updates.update_online([Lesson(torch.rand(1600, 20), x, x[:, 0], x[0], neighbourhood)])
    print(json.dumps(spills))
