# @package _global_
# The recipe of the bundled model `accurate`: heads over frozen ESM-2 features. It needs the extra esm.
defaults:
  - topology_fast

topology:
  name: accurate
  screen: null  # the folder of a topology_fast run on the same data, whose models settle the plain cases
  doubt: 0.001  # the screen settles a protein if it gives any other answer less than this chance
  barrel_penalty: 0
  heads: 4
  language_model:
    model: facebook/esm2_t12_35M_UR50D
    layers: [8, -1]
    precision: auto
  budget: {}  # settings of EmbeddingBudget, which chooses what to embed of the public sets
  network:
    width: 64
    residue_width: 32
    before: [1]
    coarse: [1, 2]
    after: [2]
    dropout: 0.2
  sampling:
    residues: 6000
    shares: {TM: 0.38, SP+TM: 0.12, BETA: 0.1, SP: 0.16, GLOB: 0.24}
    measured_weight: 4
    shuffling: 0
    deletions: 0.03
  learning:
    epochs: 4
    learning_rate: 0.003
