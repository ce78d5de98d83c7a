import bz2
import gzip
import lzma
import textwrap

import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

from protnn import InputError, InputWarning
from protnn.io import read_fasta

CLEAN = ">sp|P1|Ä/1 first protein\nMKTAYIAKQR\nQISFVK\n>two\nMLLEW\n"
RECORDS = [("sp|P1|Ä/1", "MKTAYIAKQRQISFVK"), ("two", "MLLEW")]
DNA = "ATGGCGTACGTTAGCCGATTACAGGCTTAAGCGCGATATCGGCTAGCTAAGGCT"

SAME_AS_CLEAN = {
    "lower case": CLEAN.replace("MKTAY", "mktay"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "joined BOM": CLEAN.replace(">two", "\ufeff>two"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Latin-1 description": CLEAN.encode().replace(b"first", b"f\xefrst"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "no final newline": CLEAN.rstrip(),
    "numbers and spaces": CLEAN.replace("MKTAYIAKQR", "  1 MKTAY\u00a0IAKQR\t10"),
    "comments": "; made today\n" + CLEAN.replace("QISFVK", ";note\nQISFVK"),
    "final stops": CLEAN.replace("FVK", "FVK*").replace("LEW", "LEW."),
    "space after the mark": CLEAN.replace(">", "> "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_files_as_people_save_them(write, variant):
    assert list(read_fasta(write(SAME_AS_CLEAN[variant]))) == RECORDS


REFUSED = {
    "file is empty": "\n",
    "record a.*looks aligned.*--remove-gaps": ">a\nMK--TA\n",
    "record b: '\\$' at position 3": ">a\nMKT\n>b\nMK$A\n",
    "DNA or RNA; translate": f">a\n{DNA}\n>b\n{DNA.replace('T', 'U')}\n",
    "FASTQ": "@read\nACGT\n+\nIIII\n",
    "PDB": "HEADER    MEMBRANE PROTEIN\nATOM      1  N   MET A   1\n",
    "table": "id,sequence\na,MKT\n",
    "binary": b"PK\x03\x04\x00\x00",
    "above the first header": "My proteins\n>a\nMKT\n",
    "names or numbers": "pep1 MKT\npep2 LLE\n",
    "every record is empty": ">a\n>b\n",
    "not UTF-8": b">\xc4\nMKT\n",
    "truncated": gzip.compress(CLEAN.encode())[:-12],
}


@pytest.mark.parametrize("message", REFUSED)
def test_errors_name_the_file_and_the_cause(write, message):
    with pytest.raises(InputError, match=f"input.txt: .*{message}"):
        list(read_fasta(write(REFUSED[message])))


def test_folders_and_missing_paths(tmp_path):
    with pytest.raises(InputError, match="folder"):
        list(read_fasta(tmp_path))
    with pytest.raises(InputError, match="no such file"):
        list(read_fasta(tmp_path / "absent"))


@pytest.mark.parametrize(
    ("content", "records", "message"),
    [
        (">a\nMK*T\n>b\nL.E\n", [("a", "MK*T"), ("b", "L.E")], "unknown residue: a, b"),
        (">a\nMK\n>a\nLE\n>a\nW\n", [("a", "MK"), ("a", "LE"), ("a", "W")], "repeated id"),
        (">a\n>b\nLE\n", [("b", "LE")], "empty records: a"),
    ],
)
def test_flaws_cost_one_warning(write, content, records, message):
    with pytest.warns(InputWarning, match=message) as caught:
        assert list(read_fasta(write(content))) == records
    assert len(caught) == 1


def test_options_override_the_refusals(write):
    assert list(read_fasta(write(">a\nMK--T.A\n"), remove_gaps=True)) == [("a", "MKTA")]
    assert list(read_fasta(write(f">a\n{DNA}\n"), allow_nucleotides=True)) == [("a", DNA)]


@pytest.mark.parametrize(
    "sequences", [["GATTACA"], ["A" * 500], ["GA" * 99], ["N" * 99], [DNA, "MKLWEFHIPQ" * 5]]
)
def test_proteins_spelled_in_bases_pass(write, sequences):
    records = list(read_fasta(write("\n".join(sequences))))
    assert records == [(str(number), sequence) for number, sequence in enumerate(sequences, 1)]


def test_label_lines_are_not_read_as_residues(write):
    content = ">a\nMKTAYIAKQRQISFVK\nIIIIMMMMMMMMOOOO\n>b\nLE\nII\n"
    assert list(read_fasta(write(content))) == [("a", "MKTAYIAKQRQISFVK"), ("b", "LE")]


def test_a_line_longer_than_a_block(write):
    assert list(read_fasta(write(">a\r\n" + "MKL" * 300_000 + "\r\n>b\r\nW"))) == [
        ("a", "MKL" * 300_000),
        ("b", "W"),
    ]


@given(st.lists(st.text("ACDEFGHIKLMNPQRSTVWYXUB", min_size=1), min_size=1), st.integers(1, 80))
def test_any_wrapping(tmp_path_factory, sequences, width):
    path = tmp_path_factory.mktemp("fasta") / "wrapped"
    path.write_text("".join(f">p{i}\n{textwrap.fill(text, width)}\n" for i, text in enumerate(sequences)))
    assert [record.sequence for record in read_fasta(path, allow_nucleotides=True)] == sequences


@pytest.mark.parametrize("name", ["ecoli.fasta.gz", "bsubtilis.faa.gz", "yeast.fasta.gz", "human.fasta.gz"])
@pytest.mark.filterwarnings("ignore::protnn.errors.InputWarning")
def test_proteomes_read_as_biopython_reads_them(data, name):
    with gzip.open(data / "proteomes" / name, "rt") as file:
        expected = [(record.id, str(record.seq).rstrip("*")) for record in SeqIO.parse(file, "fasta")]
    assert list(read_fasta(data / "proteomes" / name)) == expected
