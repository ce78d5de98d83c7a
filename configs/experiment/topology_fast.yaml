# @package _global_
# The recipe of the bundled model `fast`: five folds to score it, then the model to keep.
defaults:
  - override /data: tmbed

task: topology

topology:
  name: fast
  final: true  # also train on all folds
  mixed_precision: true  # where the hardware has bfloat16
  extra_data:  # for each data set, what else to train on, less the relatives of the held-out fold
    tmbed: [starter, human]
    deeptmhmm: [tmbed, starter, human]
  barrel_penalty: 4  # in log-odds, after training, in which barrels are far commoner than in life
  language_model: null
  network:
    width: 64
    residue_width: 16
    before: [1, 2]
    coarse: [1, 2, 2]
    after: [4, 1]
    dropout: 0.15
  sampling:
    residues: 12000
    shares: {TM: 0.28, SP+TM: 0.09, BETA: 0.05, SP: 0.21, GLOB: 0.37}
    measured_weight: 2.5
    longest_loop: 200
    substitutions: 0.13
    shuffling: 4
    deletions: 0.06
  learning:
    epochs: 24
    steps_per_epoch: 200
    learning_rate: 0.005
    weight_decay: 0.1
    sharpness: 4
