"""Tables, plots and the HTML report."""

from protnn.report.comparison import Comparison, comparison_page, comparison_tables
from protnn.report.page import Table

__all__ = ["Comparison", "Table", "comparison_page", "comparison_tables"]
