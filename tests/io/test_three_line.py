import pytest

from protnn import InputError
from protnn.io import read_three_line


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("SSOOMMII", "SSOOMMII"),
        ("SSooMMii", "SSOOMMII"),
        ("UU22Hh11", "UUOOMMII"),
        ("S1BB2bb1", "SPBBOBBP"),
        ("SPBBOBBP", "SPBBOBBP"),
        ("...HHH..", "LLLMMMLL"),
    ],
)
def test_alphabets(write, labels, expected):
    (protein,) = read_three_line(write(f"\ufeff>a|b | TM\r\nmktayiak*\r\n\r\n{labels}"))
    assert (protein.id, protein.sequence, protein.labels) == ("a|b", "MKTAYIAK", expected)


def test_wrapped_records(write):
    (protein,) = read_three_line(write(">a\nMKTA\nYI\nIIMM\nMO\n"))
    assert (protein.sequence, protein.labels) == ("MKTAYI", "IIMMMO")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nMKT\nIII\n>b\nMKT\nII\n", "record b: 2 labels for 3 residues"),
        (">a\nMKT\n>b\nMKT\nIII\n", "record a: it has no label line"),
        (">a\nMKT\nIZI\n", "record a: 'Z' at position 2"),
        ("MKT\nIII\n", "above the first header"),
        ("", "empty"),
    ],
)
def test_errors(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read_three_line(write(content)))
