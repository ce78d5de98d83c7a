"""The rules of docs/inputs.md, through every way in."""

import bz2
import gzip
import lzma
import textwrap
import warnings

import pytest

import protnn
from protnn import InputError, InputWarning
from protnn.io import read_fasta, read_labelled
from protnn.training.user_data import UserData

SEQUENCE = "MSRKKRLLIVAGLLVALILFGVLAIAVYWGDNSTECPGSDEQNKAVESG"
CLEAN = f">a\n{SEQUENCE}\n>b\nGATTACA\n"
SAME = {
    "lower case": CLEAN.lower(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "blank lines and no last newline": "\n" + CLEAN.replace("\n", "\n\n").strip(),
    "wrapped and numbered": CLEAN.replace(
        SEQUENCE, "\n".join(f"{n}1 {part}" for n, part in enumerate(textwrap.wrap(SEQUENCE, 10)))
    ),
    "comments and descriptions": ";made up\n" + CLEAN.replace(">a", ">a some protein"),
    "final stops": CLEAN.replace("SG\n", "SG*\n").replace("CA\n", "CA.\n"),
    "U and O": CLEAN.replace("ECP", "EUP").replace("NKA", "NOA"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}
WARNED = {
    "inside a sequence": CLEAN.replace("GAT", "G*T"),
    "repeated id: a": CLEAN.replace(">b", ">a"),
    "empty records: c": CLEAN + ">c\n",
}
REFUSED = {
    "remove-gaps": CLEAN.replace("GAT", "G-T"),
    "translate": ">a\n" + "ATGGCGTACCTTAGC" * 9,
    "record b: '%'": CLEAN.replace("GAT", "G%T"),
    "empty": "",
    "FASTQ": "@read\nACGT\n+\nIIII\n",
    "PDB": "HEADER    MEMBRANE PROTEIN\n",
    "truncated": gzip.compress(CLEAN.encode())[:-9],
}


@pytest.fixture(params=["python", "predict", "encode", "train"])
def use(request, command):
    """Gives what that interface makes of a file, and raises or warns as Python would."""

    def through_command(*arguments):
        def run(path, expect=None):
            if expect is InputError:
                raise InputError(command(*arguments, path, fails=True))
            printed = command(*arguments, path, warns=expect is InputWarning)
            if expect:
                assert printed[1].count("\n") == 1
                warnings.warn(printed[1], InputWarning, 1)
            return printed

        return run

    return {
        "python": lambda path, _=None: [(each.id, each.labels) for each in protnn.load("fast").predict(path)],
        "predict": through_command("predict", "--posteriors"),
        "encode": through_command("encode", "-e", "ctd"),
        "train": lambda path, _=None: protnn.encoder("dipeptide")(
            UserData("fasta", str(path)).unlabelled().table["sequence"]
        ).tolist(),
    }[request.param]


@pytest.mark.parametrize("form", SAME)
def test_the_clean_files_result(use, write, form):
    assert use(write(SAME[form], "saved.fa")) == use(write(CLEAN, "clean.fa"))


@pytest.mark.parametrize("message", WARNED)
def test_one_warning(use, write, message):
    with pytest.warns(InputWarning, match=message):
        use(write(WARNED[message], "odd.fa"), InputWarning)


@pytest.mark.parametrize("message", REFUSED)
def test_an_error_that_names_the_file_and_the_cause(use, write, message):
    with pytest.raises(InputError, match=rf"bad\.fa: .*{message}"):
        use(write(REFUSED[message], "bad.fa"), InputError)


def test_the_users_own_letters_are_printed(command, write):
    assert (
        command("predict", write(">a|b/é\nmubzj\n"), "--format", "3line") == ">a|b/é | GLOB\nMUBZJ\nIIIII\n"
    )


@pytest.mark.parametrize("form", ["CRLF", "CR", "BOM", "UTF-16", "gzip", "lower"])
def test_evaluate_reads_labels_as_they_are_saved(command, write, form):
    text = f">a\n{SEQUENCE}\n{'I' * 6 + 'M' * 23 + 'O' * 20}\n"
    saved = {
        "CRLF": text.replace("\n", "\r\n"),
        "CR": text.replace("\n", "\r"),
        "BOM": "\ufeff" + text,
        "UTF-16": text.encode("utf-16"),
        "gzip": gzip.compress(text.encode()),
        "lower": text.lower(),
    }
    clean = write(text, "clean")
    assert command("evaluate", write(saved[form]), clean) == command("evaluate", clean, clean)
    assert "record a: 48 labels for 49" in command("evaluate", write(text[:-2]), clean, fails=True)


def test_every_public_file_reads(data):
    for path in sorted((data / "proteomes").iterdir()):
        lines = gzip.decompress(path.read_bytes()).decode().splitlines()
        records = list(read_fasta(path))
        assert [each.id for each in records] == [line[1:].split()[0] for line in lines if line[:1] == ">"]
        assert "".join(each.sequence for each in records) == "".join(
            line.rstrip("*") for line in lines if line[:1] != ">"
        )
    for pattern in ("uniprot/[OPQ]*[tlf]", "tmbed/*.fasta", "*/*.3line"):
        for path in sorted(data.glob(pattern)):
            assert any(set(each.labels) & set("MB") for each in read_labelled(path)), path
