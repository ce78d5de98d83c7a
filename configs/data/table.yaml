# Your own sequences and labels, as CSV, TSV or xlsx.
defaults:
  - fasta
  - _self_

name: table
task: auto  # numbers are regressed, unless they are at most ten whole ones; or classification, regression
sequence_column: null  # null finds an obvious name
label_column: null
id_column: null
group_column: null  # rows of one group stay in one fold, and nothing is aligned
