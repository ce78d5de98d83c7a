"""Every descriptor against published values and against its formula, written out slowly."""

import cmath
import json
import math
import random
import statistics
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scoring_matrices import ScoringMatrix

import protnn
from protnn import InputError, SequenceBatch, scales
from protnn.alphabet import RESIDUES
from protnn.batch import Windows
from protnn.kernels import lagged, quartiles
from protnn.nn.encoders import ENCODERS

NAN = float("nan")
LAGS = range(1, 5)
SCALES = {
    "a": dict(zip(RESIDUES, scales.HYDROPHILICITY, strict=True)),
    "b": dict(zip(RESIDUES, range(20), strict=True)),
}
CHOU = [
    dict(zip(RESIDUES, row, strict=True))
    for row in (scales.HYDROPHOBICITY, scales.HYDROPHILICITY, scales.SIDE_CHAIN_MASS)
]


def over(top, bottom):
    return top / bottom if bottom else NAN


def mean(values):
    values = list(values)
    return over(sum(values), len(values))


def known(sequence):
    return [residue for residue in sequence if residue != "X"]


def words(sequence, *shifts):
    found = ("".join(sequence[i + shift] for shift in shifts) for i in range(len(sequence) - shifts[-1]))
    return [word for word in found if "X" not in word]


def shares(found, groups, size):
    spelled = [
        tuple(next(group for group in groups if residue in group) for residue in word) for word in found
    ]
    counts = {word: spelled.count(word) for word in set(spelled)}
    return [over(counts.get(word, 0), len(found)) for word in product(groups, repeat=size)]


def standard(scale):
    centre, spread = statistics.mean(scale.values()), statistics.pstdev(scale.values())
    return {residue: (value - centre) / spread for residue, value in scale.items()}


def autocorrelation(formula):
    def values(s):
        found = []
        for z in map(standard, SCALES.values()):
            m = mean(z[a] for a in known(s))
            squares = sum((z[a] - m) ** 2 for a in known(s)) if len({z[a] for a in known(s)}) > 1 else 0
            found += [
                formula([(z[a], z[b]) for a, b in words(s, 0, d)], m, squares, len(known(s))) for d in LAGS
            ]
        return found

    return values


def taus(s, table):
    terms = ([table[RESIDUES.index(a)][RESIDUES.index(b)] ** 2 for a, b in words(s, 0, d)] for d in LAGS)
    return [sum(each) if each else NAN for each in terms]


def pseudo(s, terms, weight):
    total = 1 + weight * sum(term for term in terms if not math.isnan(term))
    return [value / total for value in shares(known(s), RESIDUES, 1) + [weight * term for term in terms]]


def ctd(s):
    triples = scales.CTD_GROUPS.values()
    found = [mean(a in group for a in known(s)) for groups in triples for group in groups]
    for one, two, three in triples:
        for g, h in ((one, two), (one, three), (two, three)):
            found.append(mean((a in g and b in h) or (a in h and b in g) for a, b in words(s, 0, 1)))
    for group in (group for groups in triples for group in groups):
        places = [i + 1 for i, a in enumerate(s) if a in group]
        for q in (0, 0.25, 0.5, 0.75, 1):
            found.append(
                places[max(1, math.floor(q * len(places))) - 1] / len(s) if places else 0 if known(s) else NAN
            )
    return found


def moment(s):
    windows = [s[i : i + 4] for i in range(len(s) - 3) if known(s[i : i + 4])]
    turn = cmath.exp(1j * math.radians(100))
    return [
        max(
            (abs(sum(CHOU[0].get(a, 0) * turn**j for j, a in enumerate(w))) / len(known(w)) for w in windows),
            default=NAN,
        )
    ]


def dde(s):
    pairs, chances = words(s, 0, 1), [a * b / 61**2 for a, b in product(scales.CODONS, repeat=2)]
    return [
        (f - m) / math.sqrt(over(m * (1 - m), len(pairs)))
        for f, m in zip(shares(pairs, RESIDUES, 2), chances, strict=True)
    ]


def triads(s):
    counts = [
        share * len(words(s, 0, 1, 2)) for share in shares(words(s, 0, 1, 2), scales.ALPHABETS["shen"], 3)
    ]
    return [(count - min(counts)) / max(counts) for count in counts]


def matrix(s):
    return np.array([[words(s, 0, 1).count(a + b) for b in RESIDUES] for a in RESIDUES], float)


OWN, SHORT = {"properties": SCALES}, {"max_lag": len(LAGS)}
LITERAL = {
    "composition": ({}, lambda s: shares(known(s), RESIDUES, 1)),
    "dipeptide": ({}, lambda s: shares(words(s, 0, 1), RESIDUES, 2)),
    "tripeptide": ({}, lambda s: shares(words(s, 0, 1, 2), RESIDUES, 3)),
    "reduced_composition": ({"size": 2}, lambda s: shares(words(s, 0, 1), scales.ALPHABETS["chemical"], 2)),
    "cksaap": (
        {"gaps": [0, 3]},
        lambda s: shares(words(s, 0, 1), RESIDUES, 2) + shares(words(s, 0, 4), RESIDUES, 2),
    ),
    "conjoint_triad": ({}, triads),
    "dde": ({}, dde),
    "mean_properties": (OWN, lambda s: [mean(scale[a] for a in known(s)) for scale in SCALES.values()]),
    "weighted_properties": (
        {"properties": {"b": SCALES["b"]}, "scale": "unit"},
        lambda s: [share * rank / 19 for rank, share in enumerate(shares(known(s), RESIDUES, 1))],
    ),
    "hydrophobic_moment": ({"window": 4}, moment),
    "moreau_broto": (OWN | SHORT, autocorrelation(lambda pairs, *_: mean(a * b for a, b in pairs))),
    "moran": (
        OWN | SHORT,
        autocorrelation(
            lambda pairs, m, squares, n: over(n * mean((a - m) * (b - m) for a, b in pairs), squares)
        ),
    ),
    "geary": (
        OWN | SHORT,
        autocorrelation(
            lambda pairs, m, squares, n: over((n - 1) * mean((a - b) ** 2 / 2 for a, b in pairs), squares)
        ),
    ),
    "coupling": (
        SHORT | {"distance": "grantham", "normalise": True},
        lambda s: [
            over(tau, len(words(s, 0, d))) for d, tau in zip(LAGS, taus(s, scales.GRANTHAM), strict=True)
        ],
    ),
    "qso": (SHORT, lambda s: pseudo(s, taus(s, scales.SCHNEIDER_WREDE), 0.1)),
    "pseaac": (
        SHORT,
        lambda s: pseudo(
            s,
            [mean((z[a] - z[b]) ** 2 for z in map(standard, CHOU) for a, b in words(s, 0, d)) for d in LAGS],
            0.05,
        ),
    ),
    "apseaac": (
        SHORT,
        lambda s: pseudo(
            s,
            [mean(z[a] * z[b] for a, b in words(s, 0, d)) for d in LAGS for z in map(standard, CHOU[:2])],
            0.05,
        ),
    ),
    "ctd": ({}, ctd),
}
EDGE_CASES = [
    "",
    "A",
    "X",
    "XXXXXXX",
    "A" * 30,
    "QN" * 9,
    "MKT",
    "MKTA",
    "MKTAY",
    "AXAXAXAX",
    "XXMKTAYIAKQRXQISFVKSHFSRQX",
]
sequences = st.lists(st.text(RESIDUES + "XXA", max_size=40), max_size=4)


def encode(name, texts, **options):
    return protnn.encoder(name, **options).double()(texts)


def assert_close(actual, expected, atol=1e-11):
    np.testing.assert_allclose(actual.cpu(), np.reshape(expected, actual.shape), rtol=1e-9, atol=atol)


@pytest.mark.parametrize("name", LITERAL)
@settings(max_examples=8)
@given(texts=sequences)
def test_the_formula(device, name, texts):
    (options, formula), texts = LITERAL[name], texts + EDGE_CASES
    expected, batch = (
        np.array([formula(text) for text in texts]),
        SequenceBatch.from_strings(texts).to(device),
    )
    assert_close(encode(name, batch, **options, undefined="nan"), expected)
    assert_close(encode(name, batch, **options), np.nan_to_num(expected))
    with pytest.raises(InputError, match=r"record \d+ is too short"):
        encode(name, batch, **options, undefined="error")


@given(sequences)
def test_the_invariants_of_the_adjacency_matrix(device, texts):
    batch, matrices = SequenceBatch.from_strings(texts).to(device), [matrix(text) for text in texts]
    assert_close(encode("column_sums", batch), [each.sum(0) for each in matrices])
    assert_close(encode("diagonal", batch), [each.diagonal() for each in matrices])
    assert_close(encode("singular_values", batch), [np.linalg.svdvals(each) for each in matrices])
    # A repeated eigenvalue moves by a root of the rounding error.
    assert_close(
        encode("eigenvalues", batch), [np.sort(abs(np.linalg.eigvals(each)))[::-1] for each in matrices], 0.02
    )


def test_residue_encoders(device):
    batch, pam = SequenceBatch.from_strings(["WXC", "", "D"]).to(device), ScoringMatrix.from_name("PAM120")
    values, mask = encode("substitution", batch, matrix="pam120").padded()
    assert mask.tolist() == [[True, False, True], [False] * 3, [True, False, False]]
    assert values[mask].tolist() == [[pam[a, b] for b in RESIDUES] for a in "WCD"]
    assert not values[~mask].any()
    assert encode("properties", batch, properties={"b": SCALES["b"]}, pooling="mean").tolist() == [
        [9.5],
        [0],
        [2],
    ]
    assert encode("properties", batch, properties={"b": SCALES["b"]}, pooling="max").tolist() == [
        [18],
        [0],
        [2],
    ]
    flat = protnn.encoder("one_hot", length=4)
    assert [flat.feature_names[i] for i in flat(batch)[0].nonzero()] == ["W.pos1", "C.pos3"]
    with pytest.raises(InputError, match="3 residues, and this encoder takes at most length=2"):
        encode("one_hot", batch, length=2)
    with pytest.raises(InputError, match=r"length=3 to pad them, or pooling=mean"):
        protnn.encoder("one_hot+ctd").for_lengths([1, 3])


def vectors(name):
    return protnn.encoder(name, **{"pooling": "mean"} if protnn.encoder(name).per_residue else {})


CLASSIC = sorted(set(ENCODERS) - {"esm2"})


@pytest.mark.parametrize("name", CLASSIC)
def test_precision_and_batch_invariance_with_titin_last(device, name):
    rng = random.Random(0)
    texts = ["".join(rng.choices(RESIDUES + "X", k=k)) for k in [*rng.choices(range(1, 900), k=150), 34_350]]
    texts[:2] = "A" * 30_000 + "C", "Q" * 5000
    module = vectors(name).to(device)
    single, double = module(texts), module.double()(texts)
    assert single.shape == (len(texts), len(set(module.feature_names)))
    torch.testing.assert_close(single.double(), double, rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(
        torch.cat([module([text]) for text in texts[:-4:-1]]), double[-3:].flip(0), rtol=1e-10, atol=1e-10
    )
    assert module([]).shape == (0, module.out_features)


@pytest.mark.parametrize("name", ["adjacency", "row_sums", "dim", "cksaap", "conjoint_triad", "moran"])
@settings(max_examples=10)
@given(text=st.text(RESIDUES + "X", min_size=8, max_size=50), width=st.integers(1, 8))
def test_running_sums_give_each_windows_features(device, name, text, width):
    windows = Windows.over(SequenceBatch.from_strings(text, allow_nucleotides=True).codes.to(device), width)
    alone = SequenceBatch.from_strings(
        [text[i : i + width] for i in range(len(text) - width + 1)], allow_nucleotides=True
    )
    assert_close(encode(name, windows), encode(name, alone))


@given(sequences, st.integers(1, 19), st.integers(1, 45))
def test_the_kernels_match_their_plain_forms(texts, columns, lags):
    batch = SequenceBatch.from_strings(texts)
    table = torch.nn.functional.pad(torch.randn(columns, 20, 20, dtype=torch.float64), (0, 1, 0, 1))
    torch.testing.assert_close(
        lagged.lagged_sums(batch, table, lags), lagged.lagged_sums_plain(batch, table, lags)
    )
    groups = torch.nn.functional.pad(torch.randint(3, (2, 20)), (0, 1), value=3)
    assert quartiles.member_quartiles(batch, groups).equal(quartiles.member_quartiles_plain(batch, groups))


PUBLISHED = {
    "aac": ("composition", {}),
    "concatenated_property": ("properties", {}),
    "average_property": ("mean_properties", {}),
    "conjoint_triad_counts": ("conjoint_triad", {"scaled": False}),
    "conjoint_triad_scaled": ("conjoint_triad", {}),
    "hydrophobic_moment_max": ("hydrophobic_moment", {}),
    "socn_sw": ("coupling", {}),
    "socn_grantham": ("coupling", {"distance": "grantham"}),
    "qso_sw": ("qso", {}),
    "qso_grantham": ("qso", {"distance": "grantham"}),
    **{f"ctd_{part}": ("ctd", {}) for part in ("composition", "transition", "distribution")},
}


def test_the_published_values(data, device):
    reference = json.loads((data / "descriptors" / "reference.json").read_text())
    assert len(reference["families"]) == 23
    for (family, entry), protein in product(reference["families"].items(), reference["proteins"]):
        name, options = PUBLISHED.get(family, (family, {}))
        module, expected = protnn.encoder(name, **options).double().to(device), entry["values"][protein["id"]]
        values = module([protein["sequence"]])
        values = (values.values if module.per_residue else values).cpu()
        if entry["layout"] == "sparse":
            expected = [expected.get(column, 0) for column in module.feature_names]
        else:
            values = values[:, [module.feature_names.index(column) for column in entry["names"]]]
        actual = values.argmax(1) if entry["layout"] == "indices" else values.flatten()
        np.testing.assert_allclose(actual, expected, **reference["test_tolerance"], err_msg=family)


def test_a_vanishing_denominator_is_undefined():
    terms = encode("apseaac", ["IRIRIR"], max_lag=1)[0]
    weight = float(-0.05 * terms[:20].sum() / terms[20:].sum())
    assert not encode("apseaac", ["IRIRIR"], max_lag=1, weight=weight).any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("morran", {}, "did you mean moran"),
        ("moran", {"maxlag": 3}, "did you mean max_lag"),
        ("moran", {"max_lag": 10**9}, "max_lag must be a whole number"),
        ("qso", {"weight": "heavy"}, "wrong type"),
        ("dde", {"undefined": "null"}, "unknown value of undefined"),
        ("reduced_composition", {"groups": ["ACD", "EF"]}, "each of"),
        ("reduced_composition", {"size": 12}, "more than 200,000 words"),
        ("one_hot", {"length": 5, "pooling": "mean"}, "not both"),
    ],
)
def test_bad_options_fail_at_once(name, options, message):
    with pytest.raises(InputError, match=message):
        protnn.encoder(name, **options)
