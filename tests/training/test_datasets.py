import hashlib
import threading
from collections import defaultdict
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from protnn import InputError
from protnn.topology import LabelledProtein
from protnn.training import datasets
from protnn.training.windows import cut_segments


def test_the_starter_set_keeps_relatives_in_one_fold():
    entries, folds = datasets.starter(), defaultdict(set)
    for entry in entries:
        folds[entry.family].add(entry.fold)
        folds[entry.protein.description.split()[0].upper()].add(entry.fold)
        assert set(entry.protein.labels[:60]) <= set("UM")
    assert len(entries) == 694
    assert {len(found) for found in folds.values()} == {1}


def test_the_two_cuts():
    labels = "I" * 2 + "M" * 10 + "O" * 45 + "M" * 24 + "U" * 25 + "I" * 20
    soluble = LabelledProtein("soluble", "A" * 60, "I" * 60)
    entries = [
        datasets.Entry(protein, 0, "") for protein in (LabelledProtein("p", "A" * 126, labels), soluble)
    ]
    loops = ["p/13-32", "p/33-52"]
    assert cut_segments(entries)["id"].tolist() == ["p/1-20", *loops, "p/60-79", "p/107-126"]
    assert cut_segments(entries, cut="paper")["id"].tolist() == ["p/3-12", *loops, "p/58-81", "p/107-126"]


@pytest.mark.usefixtures("data")
def test_tmbed_gives_the_known_windows():
    assert cut_segments(datasets.tmbed())["label"].value_counts().to_dict() == {"loop": 4561, "helix": 3123}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback that holds a tiny stand-in for the TMbed set."""
    content = b">a\nMKT\n1H2\n"
    (tmp_path / "served").mkdir()
    (tmp_path / "served" / "fold.fasta").write_bytes(content)
    monkeypatch.setattr(datasets, "TMBED_FILES", {"fold.fasta": hashlib.sha256(content).hexdigest()})
    monkeypatch.setenv("PROTNN_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_download_happens_once(mirror, tmp_path):
    first = datasets.tmbed(mirror)
    (tmp_path / "served" / "fold.fasta").unlink()
    assert datasets.tmbed(mirror) == first
    assert first[0].protein.labels == "IMO"


@pytest.mark.parametrize(("folder", "cause"), [("", "checksum is wrong"), ("/absent", "HTTPError")])
def test_a_failed_download_leaves_nothing_and_says_where_the_files_go(mirror, tmp_path, folder, cause):
    (tmp_path / "served" / "fold.fasta").write_text(">a\nMK")
    with pytest.raises(InputError, match=f"not in .*data.tmbed .*{cause}.*put them in that folder"):
        datasets.tmbed(mirror + folder)
    assert not list((tmp_path / "data" / "tmbed").iterdir())
