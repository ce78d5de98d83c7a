"""The `protnn` command, from start to exit."""

from collections.abc import Iterator
from functools import partial

import torch

from benchmarks import inputs
from benchmarks.timing import Command, Row, Work, race
from benchmarks.topology import tmhmm


def rows(device: str) -> Iterator[Row]:
    human, protnn = inputs.proteome("human"), partial(Command, "-m", "protnn")
    one, proteome = inputs.as_fasta("one", human[:1]), inputs.as_fasta("human", human)
    options, residues = ["--device", device, "--threads", torch.get_num_threads()], inputs.residues(human)
    inputs_by_copies = {1: proteome}
    if torch.get_num_threads() > 1:
        inputs_by_copies[10] = inputs.as_fasta("ten", human * 10)
        for name, command in {
            "import torch": Command("-c", "import torch"),
            "import protnn, and its encoders": Command("-c", "import protnn; protnn.encoder"),
            "protnn --help": protnn("--help"),
            "protnn predict, one protein": protnn("predict", one, *options),
        }.items():
            yield race(name, "call", Work(command, 1))
    for copies, path in inputs_by_copies.items():
        name = "the human proteome" + f" x {copies}" * (copies > 1)
        ours = Work(protnn("predict", path, *options), residues * copies)
        yield race(
            f"protnn predict, {name}", "residues", ours, {"pyTMHMM": tmhmm(inputs.proteins()[:60], False)}
        )
        for suffix in ("npz", "csv"):
            output = inputs.scratch() / f"features.{suffix}"
            ours = Work(
                protnn("encode", path, "-e", "ctd", "-e", "moran", "-o", output, *options), residues * copies
            )
            yield race(f"protnn encode, ctd and moran to {suffix}, {name}", "residues", ours)
