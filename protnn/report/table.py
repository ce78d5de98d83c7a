"""A table of results, which prints on a terminal."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    names: int = 1
    """How many leading columns hold names and not numbers."""

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        align = [str.ljust] * self.names + [str.rjust] * (len(widths) - self.names)
        body = [
            "  ".join(pad(cell, width) for pad, cell, width in zip(align, line, widths, strict=True))
            for line in lines
        ]
        return "\n".join([self.title, "", *body, "", self.note]).rstrip()
