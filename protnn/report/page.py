"""Tables and figures, laid out as one self-contained HTML file or printed on a terminal."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
            "  ".join(pad(*cell) for pad, *cell in zip(align, line, widths, strict=True)) for line in lines
        ]
        return "\n".join([self.title, "", *body, "", self.note]).rstrip()


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    figure: "Figure"

    @property
    def source(self) -> str:
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=130)
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def render_page(title: str, tables: Sequence[Table], pictures: Sequence[Picture]) -> str:
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    return template.render(title=title, tables=tables, pictures=pictures)
