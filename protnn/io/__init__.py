"""Text to records and records to text."""

from protnn.io.fasta import read_fasta
from protnn.io.labelled import read_labelled
from protnn.io.sequence_tables import read_sequences
from protnn.io.sequences import Record
from protnn.io.three_line import read_three_line

__all__ = ["Record", "read_fasta", "read_labelled", "read_sequences", "read_three_line"]
