defaults:
  - _self_
  - data: starter
  - encoder: [row_sums, dim]
  - model: [cpnn, mlp, svm]
  - trainer: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
folds: null  # the folds to hold out in turn, such as [0, 1]; null for all

segments:
  window: 20
  cut: centred  # or paper, whose helices keep their own length
  largest_ratio: 4  # train on at most this many loops for each helix; null for all. Scoring uses all.

topology: null  # set by the topology experiments
published: null  # errors to print beside ours

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  help:
    app_name: protnn-train
