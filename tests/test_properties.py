import pytest
from aaindex import aaindex1

from protnn import InputError, properties
from protnn.alphabet import RESIDUES, THREE_LETTER_CODES


def test_the_whole_index_agrees_with_its_package_but_for_gaps():
    gapped = []
    for accession in properties.search():
        try:
            assert properties.load(accession).values[0] == tuple(
                aaindex1[accession].values[a] for a in RESIDUES
            )
        except InputError:
            gapped.append(accession)
    assert (len(properties.search()), len(gapped)) == (566, 13)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("AVBF000101", "AVBF000101 has no value for P"),
        ("KYTJ820102", "did you mean KYTJ820101"),
        ("hydropathy", "include KYTJ820101"),
        ({"mine": [1, 2]}, "expected 20 numbers"),
        ([], "at least one"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(InputError, match=message):
        properties.load(source)


def test_a_users_table(write):
    rows = [f"{name.title()};{rank},5" for rank, name in enumerate(THREE_LETTER_CODES)]
    path = write("\n".join(["My scale", "Amino acid;größe", *reversed(rows)]).encode("cp1252"), "own.csv")
    assert properties.load(path).as_dict() == {"größe": [rank + 0.5 for rank in range(20)]}
    with pytest.raises(InputError, match="no value for A"):
        properties.load(write("\n".join(["aa;x", *rows[1:]]), "gap.csv"))
