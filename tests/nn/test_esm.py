import random
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import protnn
from protnn import InputError, SequenceBatch
from protnn.nn import ESM2, TopologyNetwork
from protnn.nn.encoders.language_model import LanguageModel
from protnn.pipelines import LanguageTopologyModel, TopologyModel

SEQUENCES = ["MKTAYIAKQRQISFVK", "LLIVXAGL", "MKTAYIAKQRQISFVK"]


@pytest.fixture(scope="module")
def plainly(language_model):
    import transformers

    model = transformers.EsmModel.from_pretrained(language_model).eval()
    tokenise = transformers.EsmTokenizer.from_pretrained(language_model)
    return torch.no_grad()(
        lambda text: model(**tokenise(text, return_tensors="pt")).last_hidden_state[0, 1:-1]
    )


def test_features_are_those_of_transformers(language_model, plainly, device):
    expected, close = list(map(plainly, SEQUENCES)), {"atol": 1e-3, "rtol": 1e-3, "check_device": False}
    for options in ({"cache": False}, {"trainable": True}):
        found = ESM2(language_model, **options).to(device).eval()(SEQUENCES)
        torch.testing.assert_close(found.values, torch.cat(expected), **close)
    pooled = protnn.encoder("esm2", model=language_model, pooling="mean").to(device)(SEQUENCES)
    torch.testing.assert_close(pooled[0], expected[0].mean(0), **close)


def test_a_long_protein_goes_in_overlapping_pieces(language_model, plainly):
    text = "".join(random.Random(0).choices("ACDEFGHIKLMNPQRSTVWY", k=1200))
    expected = torch.cat([plainly(text[:700])[:600], plainly(text[500:])[100:]])
    torch.testing.assert_close(ESM2(language_model)([text]).values, expected, atol=1e-3, rtol=1e-3)


def test_the_cache_is_keyed_by_model_and_sequence(language_model, monkeypatch, tmp_path):
    first = ESM2(language_model)(SEQUENCES).values
    other = LanguageModel(language_model)
    other.esm.encoder.emb_layer_norm_after.bias.data += 1
    other.esm.save_pretrained(tmp_path)
    pytest.importorskip("transformers").EsmTokenizer.from_pretrained(language_model).save_pretrained(tmp_path)
    torch.testing.assert_close(ESM2(tmp_path)(SEQUENCES).values, first + 1, atol=1e-4, rtol=1e-4)
    monkeypatch.setattr(LanguageModel, "forward", None)
    assert torch.equal(ESM2(language_model)(SEQUENCES[1:]).values, first[16:])
    encode, batch = ESM2(language_model), SequenceBatch.from_strings(SEQUENCES)
    assert torch.equal(torch.compile(encode, fullgraph=True, backend="aot_eager")(batch).values, first)


def test_without_the_extra_the_error_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[esm\]'"):
        protnn.encoder("esm2")


def test_the_screen_spares_the_plain_cases(language_model, proteins, monkeypatch):
    model = LanguageTopologyModel(
        ESM2(language_model),
        [TopologyModel(TopologyNetwork(in_features=320))],
        protnn.load("fast"),
        doubt=0.2,
    )
    seen, embed = [], ESM2.embed
    monkeypatch.setattr(
        ESM2, "embed", lambda self, batch: seen.extend(batch.to_strings()) or embed(self, batch)
    )
    found = model.predict(proteins, posteriors=True)
    assert seen == [proteins["anchored"], proteins["hairpin"]]
    assert found[:2] == model.screen.predict(proteins)[:2]


def test_the_bundled_model(language_model, proteins):
    found = protnn.load("accurate").predict(proteins, posteriors=True)
    assert [each.type for each in found] == ["GLOB", "SP", "SP+TM", "TM"]
    assert [region for region, *_ in found[3].segments] == list("IMOMI")


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("examples/*.py")), ids=lambda path: path.stem
)
def test_the_examples(path, request):
    """Each ends by printing a score that is 0.5 or less without learning."""
    if "esm" in path.stem:
        request.getfixturevalue("language_model")
    assert float(subprocess.check_output([sys.executable, path], text=True).split()[-1]) > 0.9
