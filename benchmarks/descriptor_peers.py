"""For each encoder, the calls that give its features in other packages. Each takes sequences and a lag."""

import contextlib
import io
import json
from collections.abc import Callable
from typing import Any

import peptides
import protpy
from iFeatureOmegaCLI import iProtein
from propy import Autocorrelation, QuasiSequenceOrder
from propy.PyPro import GetProDes
from protlearn import features as protlearn

from benchmarks import inputs
from protnn.scales import DEFAULT_PROPERTIES

Peer = Callable[[list[str], int], Any]


def _each(function: Callable[[str, int], Any]) -> Peer:
    return lambda sequences, lag: [function(text, lag) for text in sequences]


def _ifeature(*names: str, only_one_length: bool = False) -> Peer:
    """Its files are read once, outside the timing."""
    prepared: dict[tuple[int, str], iProtein] = {}

    def call(sequences: list[str], lag: int) -> None:
        if (key := (len(sequences), sequences[0])) not in prepared:
            # It refuses ragged input for some descriptors, so there it gets the same residues in equal pieces.
            whole = "".join(sequences)
            pieces = (
                [whole[n : n + 20] for n in range(0, len(whole) - 19, 20)] if only_one_length else sequences
            )
            options = {"nlag": lag, "lambdaValue": lag, "kspace": 2, "aaindex": ";".join(DEFAULT_PROPERTIES)}
            (settings := inputs.scratch() / "ifeature.json").write_text(
                json.dumps(dict.fromkeys(names, options))
            )
            prepared[key] = iProtein(str(inputs.as_fasta("ifeature", pieces)))
            with contextlib.redirect_stdout(io.StringIO()):
                prepared[key].import_parameters(str(settings))
        for name in names:
            prepared[key].get_descriptor(name)
            assert prepared[key].encodings is not None, prepared[key].error_msg

    return call


def _autocorrelation(name: str, in_ifeature: str) -> dict[str, Peer]:
    function = getattr(protlearn, name)
    return {
        "protlearn": lambda sequences, lag: [function(sequences, d=d + 1) for d in range(lag)],
        "iFeature": _ifeature(in_ifeature),
    }


_PAIRS: dict[str, Peer] = {"protlearn": lambda sequences, _: protlearn.ngram(sequences, n=2)}
_SHARES: dict[str, Peer] = {
    "peptides": _each(lambda text, _: peptides.Peptide(text).frequencies()),
    "protlearn": lambda sequences, _: protlearn.aac(sequences),
}
PEERS: dict[str, dict[str, Peer]] = {
    "adjacency": _PAIRS,
    "dipeptide": _PAIRS,
    "composition": _SHARES,
    "row_sums": _SHARES,
    "tripeptide": {
        "protlearn": lambda sequences, _: protlearn.ngram(sequences, n=3),
        "iFeature": _ifeature("TPC type 1"),
    },
    "reduced_composition": {"iFeature": _ifeature("GAAC")},
    "cksaap": {"iFeature": _ifeature("CKSAAP type 1")},
    "conjoint_triad": {
        "protlearn": lambda sequences, _: protlearn.ctd(sequences),
        "iFeature": _ifeature("CTriad"),
    },
    "dde": {"iFeature": _ifeature("DDE")},
    "one_hot": {
        "protlearn": lambda sequences, _: protlearn.binary(sequences),
        "iFeature": _ifeature("binary", only_one_length=True),
    },
    "substitution": {"iFeature": _ifeature("BLOSUM62", only_one_length=True)},
    "properties": {"iFeature": _ifeature("AAIndex", only_one_length=True)},
    "hydrophobic_moment": {"peptides": _each(lambda text, _: peptides.Peptide(text).hydrophobic_moment())},
    "moreau_broto": _autocorrelation("moreau_broto", "NMBroto")
    | {"protpy": _each(lambda text, lag: protpy.moreaubroto_autocorrelation(text, lag))},
    "moran": _autocorrelation("moran", "Moran")
    | {"propy3": _each(lambda text, _: Autocorrelation.CalculateMoranAutoTotal(text))},
    "geary": _autocorrelation("geary", "Geary")
    | {"propy3": _each(lambda text, _: Autocorrelation.CalculateGearyAutoTotal(text))},
    "coupling": {"propy3": _each(QuasiSequenceOrder.GetSequenceOrderCouplingNumberSW)},
    "qso": {"propy3": _each(lambda text, lag: GetProDes(text).GetQSO(lag)), "iFeature": _ifeature("QSOrder")},
    "pseaac": {"iFeature": _ifeature("PAAC")},
    "apseaac": {"iFeature": _ifeature("APAAC")},
    "ctd": {"propy3": _each(lambda text, _: GetProDes(text).GetCTD())},
}
