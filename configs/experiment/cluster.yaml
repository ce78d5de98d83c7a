# @package _global_
# No labels: a Kohonen map and k-means clusters. The encoders are joined.
defaults:
  - override /encoder: composition

task: cluster

clusters:
  count: 6
  of: neurons  # or features, to cluster the sequences themselves
  restarts: 10

map:
  scaling: features
  grid: auto
  layout: hexagonal
  toroidal: false
  mode: batch
  epochs: 20

report:
  mds: features
