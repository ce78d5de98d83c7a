# @package _global_
# The best single CPNN on windows, with its encoders chosen anew inside each fold's training data.
defaults:
  - auto
  - override /model: cpnn

folds: null

search:
  trials: 16
  members: 1
  encoders:  # the widest add time and no accuracy here
    dipeptide: null
    triples: null
    spaced_pairs: null
    residues_by_position: null
    ctd: null
    pseaac: null
    apseaac: null
    coupling: null
