"""A few encoders through each Python interface, on inputs from one peptide to a million."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import protnn
from benchmarks import inputs
from benchmarks.descriptor_peers import PEERS
from benchmarks.encoders import work
from benchmarks.timing import Row, Work, race
from protnn.nn.encoders import ENCODERS
from protnn.sklearn import SequenceEncoder


def rows(device: str) -> Iterator[Row]:
    peptide = inputs.windows(1)
    for name in (each for each in ENCODERS if each != "esm2"):
        encode = protnn.encoder(name).to(device)
        yield race(f"{name}, one peptide", "call", replace(work(encode, peptide), amount=1))
    human = inputs.proteome("human")
    cases = {
        "1,000 peptides": inputs.windows(1000, 33),
        "a million peptides": inputs.windows(10_000, 33) * 100,
        "a proteome": human,
        "titin among peptides": [*inputs.windows(1000, 33), max(human, key=len)],
    }
    for name in ("composition", "pseaac"):
        encode, wrapper = protnn.encoder(name).to(device), SequenceEncoder(name, device=device).fit(peptide)
        for case, sequences in cases.items():
            part = inputs.proteins()[:20] if sequences is human else sequences[:300]
            peers = {
                peer: Work(partial(call, part, 30), inputs.residues(part))
                for peer, call in PEERS[name].items()
            }
            yield race(f"{name}, module, {case}", "residues", work(encode, sequences), peers)
        sequences, function = cases["1,000 peptides"], getattr(protnn.functional, name)
        peers = {peer: Work(partial(call, sequences, 30), 33_000) for peer, call in PEERS[name].items()}
        for interface, job in {
            "function": lambda f=function, s=sequences: f(protnn.SequenceBatch.from_strings(s).to(device)),
            "scikit-learn": partial(wrapper.transform, sequences),
        }.items():
            yield race(
                f"{name}, {interface}, 1,000 peptides",
                "residues",
                replace(work(encode, sequences), job=job),
                peers,
            )
