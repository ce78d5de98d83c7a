# Your own sequences, a FASTA file for each class: a folder, [a.fasta, b.fasta] or {class: file, ...}.
name: fasta
path: ???
test_path: null  # scored once, by the models that were trained on all of path
positive: null  # of two classes, the one that sensitivity is about
folds: 5
clusters: null  # an MMseqs2 cluster file, instead of aligning
relatedness:  # relatives are this identical over half their length, and stay in one fold
  peptide_identity: 0.8
  protein_identity: 0.3
  peptide_length: 50
remove_gaps: false
allow_nucleotides: false
