# Your own labelled proteins: a three-line file, or UniProt text, XML, TSV or GFF.
name: annotated
path: ???
fasta: null  # the sequences, if path is GFF
folds: 5
