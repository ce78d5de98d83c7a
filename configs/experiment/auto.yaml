# @package _global_
# Search encoders, models and settings within the training data, then score the one choice.
defaults:
  - override /encoder: []  # any that you choose take the place of search.encoders

task: search
folds: [0]  # without a test set, the folds to hold out, each with a search of its own

report:
  mds: alignment

search:
  trials: 100
  members: 10  # the votes that elect a committee of trials; 1 keeps only the best
  scales: [KYTJ820101, KLEP840101, FAUJ830101, CHOP780201, CHOP780202, BIGC670101, ZIMJ680104, HOPT810101]
  encoders:  # set one to null to leave it out
    composition: {composition: {}}
    counts: {row_sums: {}}
    dipeptide: {dipeptide: {}}
    pairs: {reduced_composition: {groups: shen, size: 2}}
    triples: {reduced_composition: {groups: chemical, size: 3}}
    spaced_pairs: {cksaap: {gaps: [2, 3]}}
    ctd: {ctd: {}}
    means: {mean_properties: {properties: "${search.scales}", scale: standard}}
    moment: {hydrophobic_moment: {window: 9}}
    periodicity: {moreau_broto: {properties: [KYTJ820101, KLEP840101, FAUJ830101], max_lag: 8}}
    coupling: {coupling: {max_lag: 6}}
    pseaac: {pseaac: {max_lag: 5}}
    apseaac: {apseaac: {max_lag: 5, weight: 0.1}}
    # These take part only if all sequences, a test set's too, have one length.
    hydropathy_by_position: {properties: {properties: [KYTJ820101], scale: standard}}
    scales_by_position: {properties: {properties: "${search.scales}", scale: standard}}
    residues_by_position: {substitution: {}}
  models:  # a list to choose from, or a range to draw from on a log scale
    svm:
      scaling: [encoders, encoders, features]
      C: {low: 1.5, high: 15}
      gamma_factor: {low: 0.4, high: 3}
    cpnn:
      scaling: [encoders, features]
      metric_strength: {low: 4, high: 200}
      metric_landmarks: [600, 200, 0]
    mlp:
      scaling: [encoders, features]
      dropout: [0.3, 0.1, 0.5]
      learning_rate: {low: 0.001, high: 0.01}
      weight_decay: {low: 0.01, high: 3}
