"""What must hold for any input: parsers fail only cleanly, formats read back, and batches do not matter."""

import io
import json
import re

import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import protnn
from protnn.io.files import from_text_cell
from protnn.io.three_line import parse_three_line
from protnn.io.topology_formats import FORMATS
from protnn.pipelines import SequencePredictor
from tests.fuzzing import fuzz
from tests.stored.make import MODELS

BLOCKS = ["MKKLLLALLLLALSASAAQA", "LLIVAGLLVALILFGVLAIAVYW", "RRKK", "DEKSGTNQEAKRPSDGTEQNKAVESG", "X", "W"]
sequences = st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=8).map("".join)
ids = st.text(
    st.characters(categories=["L", "N", "P", "S"], exclude_characters="\ufffd'"), min_size=1, max_size=9
)
FAST = protnn.load("fast")


def test_damaged_input_fails_only_cleanly(tmp_path):
    accepted = [fuzz(seed, tmp_path) for seed in range(800)]
    assert 100 < sum(accepted) < 700


@given(st.dictionaries(ids, sequences, min_size=1, max_size=3))
def test_every_topology_format_reads_back(proteins):
    found = FAST.predict(proteins, posteriors=True)
    text = {name: "".join(layout.write(found, True)) for name, layout in FORMATS.items()}
    expected = [(each.id, each.labels) for each in found]
    assert [(each.id, each.labels) for each in parse_three_line(text["3line"].split("\n"), "")] == expected
    assert [(row["id"], row["labels"]) for row in map(json.loads, text["jsonl"].splitlines())] == expected
    table = pd.read_csv(io.StringIO(text["tsv"]), sep="\t", dtype=str, keep_default_na=False)
    assert table["id"].map(from_text_cell).tolist() == list(proteins)

    segments = [(start + 1, end) for each in found for _, start, end in each.segments]
    assert [
        tuple(map(int, cell[2:].split("-"))) for row in table["segments"] for cell in row.split()
    ] == segments
    for name, first in (("gff3", 3), ("deeptmhmm", 2)):
        rows = [line.split("\t") for line in text[name].splitlines() if "\t" in line]
        assert [(int(row[first]), int(row[first + 1])) for row in rows] == segments
    helices = [(start + 1, end) for each in found for region, start, end in each.segments if region == "M"]
    for name, pattern in {
        "tmhmm": r"\tTMhelix\t +(\d+) +(\d+)",
        "phobius": r"TRANSMEM +(\d+) +(\d+)",
        "tmhmm-short": r"[io](\d+)-(\d+)(?=[io]\S*\n)",
        "phobius-short": r"[io](\d+)-(\d+)(?=[io]\S*\n)",
    }.items():
        assert [(int(start), int(end)) for start, end in re.findall(pattern, text[name])] == helices


@pytest.mark.parametrize("name", ["fast", "cpnn", "mlp_regression", "svm_selection", "committee", "clusters"])
def test_a_sequence_gets_one_answer_in_any_batch(name):
    model = FAST if name == "fast" else protnn.load(MODELS / f"{name}.safetensors")

    def answers(texts):
        if isinstance(model, SequencePredictor):
            return list(model(protnn.SequenceBatch.from_strings(texts)).detach())
        return [torch.from_numpy(each.probabilities["M"]) for each in model.predict(texts, posteriors=True)]

    @given(st.lists(sequences, min_size=2, max_size=5))
    @settings(max_examples=15)
    def check(texts):
        alone = [answers([text])[0] for text in texts]
        for together in (answers(texts), answers(texts[::-1])[::-1]):
            torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)

    check()
