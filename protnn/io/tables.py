"""Tables as people and spreadsheets save them: CSV with any delimiter, TSV and xlsx."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from protnn import limits
from protnn.errors import InputError
from protnn.io.files import Source, name_of, read_bytes

_LINES_ABOVE_HEADER = 30
_LONGEST_CELL = 1 << 27
_END = "\uffff"  # a last row, which a quote that is never closed would swallow
_AMBIGUOUS_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    """`number` is the row's place as a spreadsheet shows it. There is a cell for each column, stripped."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    origin: str
    header: list[str]
    rows: Iterator[Row]

    def candidates(self, names: Collection[str]) -> list[int]:
        return [index for index, name in enumerate(self.header) if heading(name) in names]

    def column(self, what: str, names: Collection[str], option: str = "") -> int:
        """The one column that has one of these `heading`s."""
        return self.the_one(what, self.candidates(names), option)

    def the_one(self, what: str, found: list[int], option: str = "") -> int:
        if len(found) == 1:
            return found[0]
        listed = ", ".join(repr(self.header[index]) for index in found or range(len(self.header)))[:300]
        problem = (
            f"{listed} could each be the {what} column" if found else f"found no {what} column among {listed}"
        )
        raise InputError(f"{self.origin}: {problem}" + f"; name it with {option}" * bool(option))


def heading(text: str) -> str:
    """A column's name without its case, spacing or punctuation."""
    return re.sub(r"[\s_.:#\ufeff-]+", " ", text).strip().casefold()


def read_table(source: Source, marks: Collection[str], expected: str) -> Table:
    """The header is the first row that has a column named in `marks`. Of a workbook, one sheet must have it."""
    from bs4 import UnicodeDammit

    origin, held = name_of(source), io.BytesIO()
    for block in read_bytes(source):  # whole, because its last byte may be the one that shows its encoding
        held.write(block)
        limits.check_limit(origin, held.tell(), limits.TABLE_BYTES, "bytes", "split it, or save it as FASTA")
    content = held.getvalue()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{origin}: found an old or encrypted Excel file; save it as xlsx or CSV")
    if content.startswith(b"PK\x03\x04"):
        return _read_workbook(content, origin, marks, expected)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup if content else ""
    return parse_table(
        io.TextIOWrapper(io.BytesIO((text or "").encode(errors="replace")), "utf-8"), origin, marks, expected
    )


def parse_table(lines: Iterable[str], origin: str, marks: Collection[str], expected: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = iter(lines)
    opening = list(islice(lines, _LINES_ABOVE_HEADER))
    if not "".join(opening).strip():
        raise InputError(f"{origin}: the file is empty; expected {expected}")
    for number, line in enumerate(opening):
        splits = {
            each: next(csv.reader([line.strip("\r\n")], delimiter=each, skipinitialspace=True), [])
            for each in ",;\t"
        }
        if usable := [each for each, cells in splits.items() if _is_header(cells, marks)]:
            delimiter = max(usable, key=lambda each: len(splits[each]))
            rows = csv.reader(
                chain(opening[number:], lines, ["\n", _END]), delimiter=delimiter, skipinitialspace=True
            )
            return _table(origin, _numbered(rows, number + 1, origin))
    raise InputError(f"{origin}: found no header near {''.join(opening).strip()[:40]!r}; expected {expected}")


def _numbered(rows: Iterator[list[str]], first: int, origin: str) -> Iterator[tuple[int, list[str]]]:
    number = first
    try:
        for cells in rows:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error("a quote is never closed")
            yield number, cells
            number += 1
    except csv.Error as error:
        raise InputError(f"{origin}: row {number}: {error}") from None


def _is_header(cells: list[str], marks: Collection[str]) -> bool:
    return any(heading(cell) in marks for cell in cells)


def _table(origin: str, rows: Iterator[tuple[int, list[str]]]) -> Table:
    header = [cell.strip() for cell in next(rows)[1]]

    def body() -> Iterator[Row]:
        for number, raw in rows:
            cells = list(map(str.strip, raw))
            if len(cells) != len(header):
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{origin}: row {number} has more cells than the header; is a delimiter unquoted?"
                    )
                cells = cells[: len(header)] + [""] * (len(header) - len(cells))
            if any(cells) and cells != header:  # joined files repeat their header
                yield Row(number, cells)

    return Table(origin, header, body())


def _read_workbook(content: bytes, origin: str, marks: Collection[str], expected: str) -> Table:
    import openpyxl

    tables = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are not read
            for sheet in openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            ).worksheets:
                sheet.reset_dimensions()
                rows = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
                for number, cells in enumerate(rows[:_LINES_ABOVE_HEADER]):
                    if _is_header(cells, marks) and sheet.sheet_state == "visible":
                        width = max(map(len, rows))
                        cells += [""] * (width - len(cells))
                        tables[sheet.title] = _table(origin, enumerate(rows[number:], number + 1))
                        break
    except Exception as error:  # a damaged archive or sheet fails in many ways
        raise InputError(f"{origin}: not a readable xlsx workbook ({type(error).__name__})") from None
    if len(tables) > 1:
        raise InputError(
            f"{origin}: the sheets {', '.join(tables)} each hold such a table; save one on its own"
        )
    if not tables:
        raise InputError(f"{origin}: found no header on any sheet; expected {expected}")
    return tables.popitem()[1]


def parse_number(text: str, where: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    try:
        value = float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        value = float("nan")
    if not abs(value) < float("inf") or "_" in text:
        raise InputError(f"{where}: {text[:40]!r} is not a number")
    return value


def parse_numbers(cells: dict[int, str], origin: str) -> list[float]:
    """A column of numbers, by row. It must show whether a comma as in 1,250 marks decimals or thousands."""
    doubtful = [number for number, text in cells.items() if _AMBIGUOUS_COMMA.fullmatch(text)]
    if doubtful and len(doubtful) == sum("," in text for text in cells.values()):
        raise InputError(
            f"{origin}: row {doubtful[0]}: in {cells[doubtful[0]]!r} the comma could mark decimals or thousands; "
            "write the column with decimal points and no separators"
        )
    return [parse_number(text, f"{origin}: row {number}") for number, text in cells.items()]
