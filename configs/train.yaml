defaults:
  - _self_
  - data: starter
  - encoder: [row_sums, dim]
  - reduction: none
  - model: [cpnn, mlp, svm]
  - trainer: default
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: compare  # experiments choose search, cluster or topology
seed: 0
folds: null  # the folds to hold out in turn, such as [0, 1]; null for all
join_encoders: false  # true joins the encoders side by side, instead of comparing them

segments:  # how labelled proteins are cut for classifiers
  window: 20
  cut: centred  # or paper, whose helices keep their own length
  context: true  # in a comparison, ESM-2 sees each window within its protein
  largest_ratio: 4  # train on at most this many loops for each helix; null for all. Scoring uses all.

report:
  learning_curve: [0.1, 0.3]  # also train on these shares of the first fold's training families
  mds: null  # features or alignment, to plot a sample by those distances

published: null  # errors to print beside ours
checkpoint_seconds: 60

logger:  # any Lightning logger, or null. RUN stands for the run's folder and FIT for the name of a fit.
  _target_: lightning.pytorch.loggers.CSVLogger
  save_dir: RUN/logs
  name: FIT

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S_%f}
  help:
    app_name: protnn-train
