"""Text to records and records to text."""

from protnn.io.fasta import read_fasta
from protnn.io.sequences import Record
from protnn.io.three_line import read_three_line

__all__ = ["Record", "read_fasta", "read_three_line"]
