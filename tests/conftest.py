import os
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import protnn
from protnn.cli.main import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

if "PYTEST_XDIST_WORKER" in os.environ:  # each worker, and what it starts, keeps to one core
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # read when a kernel is defined, so it must be set this early


@pytest.fixture(scope="session", params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def device(request):
    return torch.device(request.param)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("PROTNN_DATA"):
        pytest.skip("PROTNN_DATA does not name a folder of public data sets")
    return Path(os.environ["PROTNN_DATA"]).resolve()


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["PROTNN_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def proteins():
    """Made up: one of each common type, with hydrophobic stretches that no model could miss."""
    soluble = "DEKSGTNQEAKRPSDGTEQNKAVESGRDTLPEKQSNGDARETK"
    helix, signal = "LLIVAGLLVALILFGVLAIAVYW", "MKKLLLALLLLALSASAAQA"
    return {
        "globular": "M" + soluble * 2,
        "secreted": signal + soluble * 2,
        "anchored": signal + soluble + helix + "RRKK" + soluble,
        "hairpin": f"MSRKKR{helix}GDNSTEPGSDE{helix[::-1]}KRRKSRK{soluble}",
    }


@pytest.fixture
def fasta(write, proteins):
    return write("".join(f">{name} made up\n{text}\n" for name, text in proteins.items()), "proteins.fasta")


@pytest.fixture
def command(monkeypatch, capsysbinary):
    """Run `protnn` in this process. Returns standard output, or with `fails` the one line of the error."""

    def command(*arguments, fails=False, warns=False):
        monkeypatch.setattr(sys, "argv", ["protnn", *map(str, arguments)])
        threads = torch.get_num_threads()
        with pytest.raises(SystemExit) as stop:
            main()
        torch.set_num_threads(threads)
        out, err = (each.decode() for each in capsysbinary.readouterr())
        if fails:
            assert stop.value.code
            assert (out, str(stop.value.code).count("\n")) == ("", 0)
            return f"{err}{stop.value.code}"
        assert not stop.value.code
        assert bool(err) == warns
        return (out, err) if warns else out

    return command


@pytest.fixture(scope="session")
def language_model():
    pytest.importorskip("transformers", reason="needs the extra esm")
    name = "facebook/esm2_t6_8M_UR50D"
    try:
        protnn.encoder("esm2", model=name)(["MK"])
    except protnn.InputError as error:
        pytest.skip(str(error))
    return name
