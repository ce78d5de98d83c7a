"""Every encoder from Python strings, and on CUDA from codes too."""

from collections.abc import Iterator
from functools import partial

import protnn
from benchmarks import inputs
from benchmarks.descriptor_peers import PEERS
from benchmarks.timing import Row, Work, race
from protnn.nn.encoders import ENCODERS, Encoder, option_names

_QUICK_PEERS = ("adjacency", "dipeptide", "composition", "row_sums", "reduced_composition")


def rows(device: str) -> Iterator[Row]:
    for kind, sequences, lag in (
        ("proteins", inputs.proteins(), 30),
        ("20-mers", inputs.windows(10_000), 10),
    ):
        for name in (each for each in ENCODERS if each != "esm2"):
            encode = _encoder(name, lag).to(device)
            ours = sequences[:2000] if encode.out_features > 1000 or name.endswith("values") else sequences
            theirs = (
                ours
                if name in _QUICK_PEERS
                else sequences[: (8 if lag == 30 else 200) * (10 if name == "ctd" else 1)]
            )
            peers = {
                peer: Work(partial(call, theirs, lag), inputs.residues(theirs))
                for peer, call in PEERS.get(name, {}).items()
            }
            yield race(f"{name}, {kind}", "residues", work(encode, ours), peers)
    if device == "cuda":
        batch = protnn.SequenceBatch.from_strings(inputs.proteins() * 200).to(device)
        for name in ("adjacency", "dim", "moreau_broto", "moran", "geary"):
            job = partial(protnn.encoder(name), batch)
            yield race(
                f"{name}, from codes", "residues", Work(job, len(batch.codes), traffic=len(batch.codes))
            )


def _encoder(name: str, lag: int) -> Encoder:
    options = {"max_lag": lag} if "max_lag" in option_names(name) else {}
    if name == "qso":  # the peers give both matrices
        return protnn.encoder(
            [protnn.encoder(name, distance=each, **options) for each in ("schneider_wrede", "grantham")]
        )
    return protnn.encoder(name, **options)


def work(encode: Encoder, sequences: list[str]) -> Work:
    residues = inputs.residues(sequences)
    values = encode.out_features * (residues if encode.per_residue else len(sequences))
    return Work(partial(encode, sequences), residues, traffic=residues + 4 * values)
