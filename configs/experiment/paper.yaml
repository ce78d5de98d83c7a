# @package _global_
# The protocol of Roy Choudhury, Zhukov & Novič (2013), doi:10.1155/2013/607830.
# The paper's map size and minimum correction are not available: 40 x 40 and 0.01 are our choice.
defaults:
  - override /model: cpnn

segments:
  cut: paper

model:
  cpnn:
    kind: cpnn
    scaling: none
    threshold: 0.501
    grid: [40, 40]
    metric_strength: 0
    mode: online
    epochs: 500
    neighbourhood: triangular
    init: random
    class_weight: null
    rate: [0.9, 0.01]
    for_encoder:
      dim:
        rate: [0.5, 0.01]

published:
  row_sums: {training_error: 4.33, test_error: 8.67}
  dim: {training_error: 14.3, test_error: 27.1}
