import pytest
import torch

import protnn
from protnn.batch import SequenceBatch, Windows
from protnn.nn import CounterPropagation
from protnn.pipelines import HelixScanner, SequenceModel
from protnn.training import datasets
from protnn.training.windows import CLASSES, cut_segments


@pytest.mark.parametrize("name", ["row_sums", "adjacency", "dim", "composition", "cksaap", "ctd"])
def test_running_sums_equal_encoding_each_window(device, name):
    text, encode = "MKTAYIAKXQRQISFVKSHFSRQLEERLGLIEVQW", protnn.encoder(name).to(device)
    windows = Windows.over(SequenceBatch.from_strings(text).codes.to(device), 9)
    torch.testing.assert_close(encode(windows), encode([text[n : n + 9] for n in range(len(text) - 8)]))


def test_a_window_classifier_reports_only_helices(command, fasta, proteins, tmp_path):
    segments, encode = cut_segments(datasets.starter()[:300]), protnn.encoder("row_sums")
    x, y = encode(segments["sequence"]), torch.tensor(segments["label"].cat.codes.tolist())
    cpnn = (
        CounterPropagation(20, 2, (12, 12))
        .learn_metric(x, y, class_weight="balanced")
        .fit(x, y, class_weight="balanced")
    )
    protnn.save(
        model := SequenceModel(encode, cpnn, CLASSES, window=20), path := tmp_path / "cpnn.safetensors"
    )
    globular, hairpin, tiny = HelixScanner(model).predict(
        [proteins["globular"], proteins["hairpin"], "LLLL"], posteriors=True
    )
    assert (globular.type, tiny.labels) == ("NO_TM", "LLLL")
    middles = [(start + end) / 2 for region, start, end in hairpin.segments if region == "M"]
    assert middles == pytest.approx([17.5, 51.5], abs=5)
    assert hairpin.probabilities["M"][[17, 51, 100]].round().tolist() == [1, 1, 0]
    assert hairpin.labels in command("predict", fasta, "--model", path, "--format", "3line")
    assert "shows sides" in command("predict", fasta, "--model", path, "--format", "tmhmm", fails=True)
