"""Tables and figures, laid out as one self-contained HTML file."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from protnn.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    figure: "Figure"

    @property
    def source(self) -> str:
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=130, pil_kwargs={"compress_level": 3})
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def render_page(title: str, tables: Sequence[Table], pictures: Iterable[Picture]) -> str:
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text("utf-8"), autoescape=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables still show such a label
        return template.render(title=title, tables=tables, pictures=pictures)
