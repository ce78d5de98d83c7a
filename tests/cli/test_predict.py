import gzip
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import protnn
from protnn.io import read_three_line
from protnn.io.topology_formats import FORMATS

PROTNN = [sys.executable, "-m", "protnn"]


@pytest.fixture(scope="module")
def expected(proteins):
    return protnn.load("fast").predict(proteins, posteriors=True)


def spans(protein, region):
    return [(start + 1, end) for each, start, end in protein.segments if each == region]


def test_the_default_table(command, fasta, write, expected):
    table = pd.read_csv(write(command("predict", fasta)), sep="\t")
    assert table["type"].tolist() == ["GLOB", "SP", "SP+TM", "TM"]
    assert table["helices"].tolist() == [0, 0, 1, 2]
    assert [re.sub(r"[^A-Z]", "", cell) for cell in table["segments"]] == ["I", "SO", "SOMI", "IMOMI"]
    assert table["segments"][3].split()[1] == "M:{}-{}".format(*spans(expected[3], "M")[0])


def test_three_line_and_jsonl_read_back(command, fasta, write, expected):
    read = read_three_line(write(command("predict", fasta, "--format", "3line")))
    assert [(each.id, each.sequence, each.labels) for each in read] == [
        (each.id, each.sequence, each.labels) for each in expected
    ]
    lines = command("predict", fasta, "--format", "jsonl", "--posteriors").splitlines()
    for record, protein in zip(map(json.loads, lines), expected, strict=True):
        assert record["labels"] == protein.labels
        np.testing.assert_allclose(np.sum(list(record["probabilities"].values()), 0), 1, atol=1e-3)
        assert record["confidence"] == pytest.approx(protein.confidence, abs=1e-4)


def test_tmhmm_formats_in_real_parsers(command, fasta, write, expected):
    short = pytest.importorskip("predectorutils.analyses.tmhmm", reason="see tests/parsers.txt").TMHMM
    with write(command("predict", fasta, "--format", "tmhmm-short")).open() as file:
        for row, protein in zip(short.from_file(file), expected, strict=True):
            assert (row.name, row.length, row.pred_hel) == (
                protein.id,
                len(protein.sequence),
                len(spans(protein, "M")),
            )
            assert row.exp_aa == pytest.approx(protein.probabilities["M"].sum(), abs=0.01)
            assert [(each.start + 1, each.end) for each in row.as_gff()] == spans(protein, "M")
    long = pytest.importorskip("ssbio.protein.sequence.properties.tmhmm").parse_tmhmm_long
    found = long(write(command("predict", fasta, "--format", "tmhmm")))
    assert found["hairpin"]["sequence"] == expected[3].labels.replace("M", "T")
    assert [found[each.id]["num_tm_helices"] for each in expected] == [0, 0, 1, 2]


def test_phobius_and_deeptmhmm_formats_in_real_parsers(command, fasta, write, expected):
    short = pytest.importorskip("predectorutils.analyses.phobius", reason="see tests/parsers.txt").Phobius
    with write(command("predict", fasta, "--format", "phobius-short")).open() as file:
        rows = list(short.from_file(file))
    assert [(row.tm, row.sp) for row in rows] == [(0, False), (0, True), (1, True), (2, False)]
    features = {each.type: (each.start + 1, each.end) for each in rows[2].as_gff()}
    assert features["transmembrane_polypeptide_region"] == spans(expected[2], "M")[0]
    three = pytest.importorskip("predectorutils.analyses.deeptmhmm").DeepTMHMM
    with write(command("predict", fasta, "--format", "3line")).open() as file:
        assert [row.name for row in three.from_file(file)] == [each.id for each in expected]


@pytest.mark.parametrize(
    ("name", "sample"),
    [("tmhmm", "tmhmm_long.txt"), ("deeptmhmm", "deeptmhmm_TMRs.gff3"), ("phobius", "phobius_long.txt")],
)
def test_every_line_has_the_shape_of_one_from_the_real_tool(command, fasta, data, name, sample):
    def shapes(text):
        text = re.sub(r"(?m)^(# |ID   )\S+|^[^#\s]+(?=\t)", "NAME", text.replace("TOPO_DOM", "DOMAIN  "))
        return {re.sub(r" *\d[\d.e-]*", " 0", line).rstrip(" ") for line in text.splitlines()}

    assert shapes(command("predict", fasta, "--format", name)) <= shapes(
        (data / "formats" / sample).read_text() + "\n# id POSSIBLE N-term signal sequence"
    )


@pytest.mark.skipif(not shutil.which("gt"), reason="needs GenomeTools")
def test_gff3_passes_a_validator(command, write, proteins):
    odd = write("".join(f">{name};é=%|>\n{text}\n" for name, text in proteins.items()))
    path = write(command("predict", odd, "--format", "gff3", "--posteriors"), "found.gff3")
    assert "input is valid GFF3" in subprocess.check_output(["gt", "gff3validator", path], text=True)


@pytest.mark.parametrize("name", FORMATS)
def test_awkward_proteins_in_every_format(command, write, proteins, name):
    sequences = ["M", "X" * 50, "A" * 200, "L" * 300, proteins["hairpin"] * 400]
    path = write("".join(f">p{n}\n{text}\n" for n, text in enumerate(sequences)))
    text = command("predict", path, "--format", name, "--posteriors")
    assert list(dict.fromkeys(re.findall(r"\bp\d\b", text))) == [f"p{n}" for n in range(5)]
    assert not re.search("nan|null|inf\\b", text)


def test_threads_shards_and_batches_do_not_change_the_answer(command, write, proteins):
    many = [text[n % 7 :] for n in range(700) for text in proteins.values()]
    path = write("\n".join(many))
    one, two = (command("predict", path, "--threads", n).splitlines() for n in (1, 2))
    assert one == two
    assert command("predict", path, "--shard", "2/3").splitlines()[1:] == one[2::3]
    assert (
        command("predict", write(many[1234], "alone.txt")).split("\t")[-1].strip()
        == one[1235].split("\t")[-1]
    )


def test_plots_stay_in_their_folder(command, write, proteins, tmp_path):
    command("predict", write(f">../../$\\frac$\n{proteins['anchored']}\n"), "--plot", tmp_path / "plots")
    (path,) = (tmp_path / "plots").iterdir()
    assert imread(path).std() > 0.1


def test_the_outputs_name_chooses_the_format(command, fasta, tmp_path):
    command("predict", fasta, "-o", tmp_path / "found.gff.gz")
    assert gzip.decompress((tmp_path / "found.gff.gz").read_bytes()).startswith(b"##gff-version 3")


def test_pipes(fasta, proteins):
    done = subprocess.run(
        [*PROTNN, "predict", "-"], input=gzip.compress(fasta.read_bytes()), capture_output=True
    )
    assert (done.stdout.count(b"\n"), done.stderr) == (5, b"")
    fasta.write_text(f"{proteins['hairpin']}\n" * 3000)
    with subprocess.Popen(
        [*PROTNN, "predict", fasta], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_and_import_load_nothing_heavy():
    program = "import sys, protnn, protnn.cli.main; print({'torch', 'numba', 'lightning', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "gff"], "did you mean gff3"),
        (["-o", "found.xlsx"], "cannot write xlsx"),
        (["--model", "fats"], "bundled models are fast and accurate"),
        (["--device", "gpu"], "choose cpu, cuda"),
        (["--shard", "0/2"], "i from 1 to n"),
        (["--treads", "2"], "--threads"),
    ],
)
def test_mistakes(command, fasta, options, message):
    assert message in command("predict", fasta, *options, fails=True)


def test_evaluate(command, fasta, write, expected):
    predicted = write(command("predict", fasta, "--format", "3line"), "predicted.3line")
    flipped = str.maketrans("IO", "OI")
    truth = "".join(
        f">{p.id}\n{p.sequence}\n{p.labels.translate(flipped) if p.type == 'TM' else p.labels}\n"
        for p in expected
    )
    scores = json.loads(command("evaluate", write(truth), predicted, "--json"))
    assert [scores[kind]["count"] for kind in ("GLOB", "SP", "SP+TM", "TM")] == [1, 1, 1, 0]
    assert scores["helix_recall"] == {"count": 3, "of": 3}
    assert "3/3 100.0%" in command("evaluate", write(truth), predicted)
