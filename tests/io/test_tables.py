import csv
import gzip
import io

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from protnn import InputError
from protnn.io import read_sequences
from protnn.io.sequence_tables import Columns
from protnn.io.tables import parse_numbers, read_table

CLEAN = "id,sequence,note\nβ 1,NA,x\n007,NAN,None\nc,MKTAYIAK,\n"
RECORDS = [("β 1", "NA"), ("007", "NAN"), ("c", "MKTAYIAK")]


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN.replace(",", ";").replace("\n", "\r\n")),
        ("a.csv", "sep=,\nMy peptides, 2024\n\n" + CLEAN.replace("\nc", "\n,,\n\nc")),
        (
            "a.csv",
            CLEAN.replace("id,sequence", '" ID ", Peptide_Sequence ').replace("\n", "\r").encode("utf-8-sig"),
        ),
        ("a.txt", CLEAN.replace(",", "\t").encode("utf-16")),
        ("a.tsv.gz", gzip.compress(CLEAN.replace(",", "\t").encode())),
        ("a.csv", CLEAN.replace("id,", "peptide,").replace("MKTAYIAK", '"mkta\nyiak"')),
        ("a.xlsx", workbook([["Notes"]], [["Title"], [], *csv.reader(CLEAN.splitlines())])),
    ],
    ids=range(7),
)
def test_tables_as_they_are_saved(write, name, content):
    assert list(read_sequences(write(content, name))) == RECORDS


def test_windows_text_and_missing_ids(write):
    assert list(read_sequences(write("Name;Seq\nµ-é;MK\n;TA".encode("cp1252"), "a.csv"))) == [
        ("µ-é", "MK"),
        ("2", "TA"),
    ]
    assert list(read_sequences(write("a,b\nMK,x"), Columns("A", "b"))) == [("x", "MK")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "sequence,peptide\nMK,TA",
            "'sequence', 'peptide' could each be the sequence column; name it with --sequence-column",
        ),
        ("a,b\nMK,x", "found no header"),
        ("sequence\n", "no rows"),
        ("id,sequence\na,b,MK", "row 2 has more cells"),
        ('id,sequence,note\na,MK,"open\nb,TA,x\n', "row 2.*quot"),
        (workbook([["sequence"], ["MK"]], [["seq"], ["TA"]]), "each hold such a table"),
        (workbook([["sequence"]])[:200], "not a readable xlsx"),
    ],
    ids=range(7),
)
def test_what_is_ambiguous_or_broken(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read_sequences(write(content, "a.csv")))


def test_numbers():
    assert parse_numbers({1: "1,250", 2: "0,5", 3: "-2e3"}, "") == [1.25, 0.5, -2000]
    for cells, message in [
        ({4: "1,250", 5: "7"}, "row 4.*decimals or thousands"),
        ({2: "inf"}, "not a number"),
    ]:
        with pytest.raises(InputError, match=message):
            parse_numbers(cells, "")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('ab ,;\t"\né', max_size=6).map(lambda text: f"x{text}y"), max_size=5),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_reads_back(write, cells, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["key", "other"], *([cell, cell] for cell in cells)])
    assert [row.cells for row in read_table(write(text.getvalue()), {"key"}, "").rows] == [
        [cell, cell] for cell in cells
    ]
