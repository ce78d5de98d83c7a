import json

import pytest
import safetensors.torch
import torch
from safetensors import safe_open

import protnn
from protnn import InputError
from protnn.nn import MLP, SVM, CounterPropagation
from protnn.pipelines import SequenceModel, model_file

SEQUENCES = ["LLIVAVLLFG", "KDEKRSTDEQ", "VVILAGFLIV", "EEKQNRDSKP"] * 3


def classifier(kind="cpnn"):
    encoder = protnn.encoder("dim", assignment="YTSKHQEDNRVWPFMLIGCA")
    x, y = encoder(SEQUENCES), torch.arange(len(SEQUENCES)) % 2
    network = {
        "cpnn": lambda: CounterPropagation(20, 2, (4, 3), layout="hexagonal").learn_metric(x, y).fit(x, y),
        "mlp": lambda: MLP(20, 2, hidden=[5, 4], dropout=0.5),
        "svm": lambda: SVM(20, 2, "polynomial", degree=2).fit(x, y),
    }[kind]()
    model = SequenceModel(encoder, network, ["helix", "None"], threshold=0.3)
    model.scaling.fit(x)
    return model


@pytest.fixture
def saved(tmp_path):
    protnn.save(classifier(), tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("kind", ["cpnn", "mlp", "svm"])
def test_a_loaded_model_predicts_the_same(tmp_path, kind):
    model = classifier(kind)
    protnn.save(model, tmp_path / "model")
    random_state = torch.get_rng_state()
    loaded = protnn.load(tmp_path / "model")
    assert torch.equal(torch.get_rng_state(), random_state)
    assert torch.equal(loaded.predict_proba(SEQUENCES), model.predict_proba(SEQUENCES))
    assert loaded.predict(SEQUENCES) == model.predict(SEQUENCES)
    assert loaded.predict(SEQUENCES[1]) == model.predict(SEQUENCES)[1:2]
    assert loaded.predict([]) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: data.replace(b"helix", b"helex"),
        lambda data: b"",
        lambda data: safetensors.torch.save({"weight": torch.ones(2)}),
    ],
)
def test_damage_is_named(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match=r"model\.safetensors: .*damaged"):
        protnn.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    with safe_open(saved, "pt") as file:
        header = json.loads(file.metadata()["protnn"])
    saved.write_bytes(safetensors.torch.save({}, {"protnn": json.dumps(header | {"format_version": 99})}))
    with pytest.raises(InputError, match="format version 99; upgrade"):
        protnn.load(saved)


def test_a_failed_save_keeps_the_earlier_file(saved, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(model_file.Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        protnn.save(classifier("mlp"), saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]
