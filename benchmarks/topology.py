"""The decoder and the bundled models, through Python."""

import random
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import pyTMHMM.api
import torch
from torch.utils.flop_counter import FlopCounterMode

import protnn
from benchmarks import inputs
from benchmarks.timing import Row, Work, race
from protnn.kernels import best_path, path_sums
from protnn.kernels.chain import sweep_plain


def tmhmm(sequences: list[str], posteriors: bool) -> Work:
    """Its model is parsed once, outside the timing."""
    model = pyTMHMM.api.parse(pyTMHMM.api.DEFAULT_MODEL)[1]
    return Work(
        lambda: [pyTMHMM.predict(text, model, posteriors) for text in sequences], inputs.residues(sequences)
    )


def rows(device: str) -> Iterator[Row]:
    fast, proteins = protnn.load("fast", device), inputs.proteins()
    for name, function, best in (("best path", best_path, True), ("posteriors and loss", path_sums, False)):
        batch = protnn.SequenceBatch.from_strings(proteins[:100]).to(device)
        scores = torch.randn(len(batch.codes), 19, device=device)
        problem = scores, batch.offsets, *(each.detach() for each in fast.decoder._chain())
        ours = Work(partial(function, *problem), len(scores), len(scores) * 113 * (4 if best else 40))
        yield race(
            f"decoder, {name}",
            "residues",
            ours,
            {"plain torch": Work(partial(sweep_plain, *problem, best), len(scores))},
        )

    with FlopCounterMode(display=False) as counter:
        fast.network(torch.zeros(1, 1024, dtype=torch.long, device=device))
    per_residue = counter.get_total_flops() / 1024
    yeast = inputs.proteome("yeast")[:2000]
    for name, sequences, posteriors in (
        ("2,000 yeast proteins", yeast, False),
        ("2,000 yeast proteins, posteriors", yeast, True),
        ("10,000 peptides", inputs.windows(10_000, 33), False),
        ("titin among peptides", [*inputs.windows(100), max(inputs.proteome("human"), key=len)], False),
    ):
        residues = inputs.residues(sequences)
        ours = Work(partial(fast.predict, sequences, posteriors=posteriors), residues, per_residue * residues)
        yield race(f"fast, {name}", "residues", ours, {"pyTMHMM": tmhmm(sequences[:40], posteriors)})
    yield race(
        "fast, one peptide", "call", Work(partial(fast.predict, inputs.windows(1)), 1, per_residue * 20)
    )
    if find_spec("transformers") and (device == "cuda" or torch.get_num_threads() > 1):
        yield _accurate(device)


def _accurate(device: str) -> Row:
    import transformers

    model, sequences = protnn.load("accurate", device), random.Random(0).sample(inputs.proteome("ecoli"), 300)
    source = model.language_model.options["model"]
    plain, tokenise = (
        transformers.EsmModel.from_pretrained(source).to(device),
        transformers.EsmTokenizer.from_pretrained(source),
    )

    @torch.no_grad()
    def theirs() -> None:
        for text in sequences[:60]:
            plain(**tokenise(text, return_tensors="pt").to(device))

    ours = Work(partial(model.predict, sequences), inputs.residues(sequences))
    return race(
        "accurate, 300 E. coli proteins",
        "residues",
        ours,
        {"ESM-2 alone": Work(theirs, inputs.residues(sequences[:60]))},
    )
