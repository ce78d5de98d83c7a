import pytest

from protnn import InputError
from protnn.io import read_labelled
from tests.uniprot_samples import FEATURES, LABELS, SEQUENCE, flat, gff, tsv, xml


@pytest.fixture(
    params=[flat, lambda features: flat(features, old=True), xml, tsv, gff],
    ids=["flat", "old", "xml", "tsv", "gff"],
)
def read(request, write):
    def read(features, change=str):
        write(f">sp|P00001|TEST_HUMAN\n{SEQUENCE}\n", "entry.fasta")
        (protein,) = read_labelled(write(change(request.param(features)), "entry.gff"))
        assert protein.sequence == SEQUENCE
        assert "P00001" in protein.id
        return protein.labels

    return read


def test_every_format_gives_the_same_labels(read):
    assert read(FEATURES) == read(FEATURES, lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n")) == LABELS


def test_blank_lines_and_odd_spaces(read):
    assert read(FEATURES, lambda text: text.replace("\n", "\n\n") + "\n\n") == LABELS
    assert read(FEATURES, lambda text: text.replace("Signal peptide", "Signal\xa0peptide")) == LABELS


def test_fuzzy_and_unknown_positions(read):
    assert read([("SIGNAL", "<1", 12, ""), *FEATURES[1:]]) == LABELS.replace("S", "U")
    assert (
        read([("SIGNAL", 1, "?", ""), ("TOPO_DOM", "?", 19, "Extracellular"), *FEATURES[2:]])
        == "U" * 19 + LABELS[19:]
    )


def test_touching_segments_stay_two(read):
    assert read([("TRANSMEM", 2, 19, "Helical"), FEATURES[2]]) == "L" + "M" * 18 + "L" + "M" * 15 + "L" * 5


def test_a_feature_past_the_end(read):
    with pytest.raises(InputError, match=r"P00001.*20\.\.45 does not fit its 40 residues"):
        read([("TRANSMEM", 20, 45, "Helical")])


def test_a_position_too_long_for_an_integer(read):
    with pytest.raises(InputError):
        read([("TRANSMEM", 20, "9" * 5000, "Helical")])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (flat(FEATURES)[:-60], "not a whole UniProt entry"),
        (xml(FEATURES)[:-30], "not a whole"),
        (gff(FEATURES), "name its FASTA"),
        ("hello", "expected a three-line"),
    ],
)
def test_what_cannot_be_read(write, text, message):
    with pytest.raises(InputError, match=message):
        list(read_labelled(write(text)))


def test_real_entries(data):
    names = ["O95832.txt", "P16235.txt", "Q13639.txt", "Q13639.xml", "P97881.xml", "P02724.gff", "P21796.gff"]
    proteins = [protein for name in names for protein in read_labelled(data / "uniprot" / name)]
    crossings = [sum(segment.region in "MB" for segment in protein.segments) for protein in proteins]
    assert crossings == [4, 7, 7, 7, 1, 1, 19]
    assert proteins[2].labels == proteins[3].labels
    assert proteins[5].labels == "S" * 19 + "O" * 72 + "M" * 23 + "I" * 36
    human = read_labelled(data / "uniprot/human_topology.gff.gz", data / "proteomes/human.fasta.gz")
    assert sum(1 for _ in human) == 20_416
