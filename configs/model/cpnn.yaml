# @package model.cpnn
kind: cpnn
scaling: features  # or encoders (one scale for each encoder), or none
threshold: 0.5
grid: auto  # or [rows, columns]; auto grows with the samples, up to 40 x 40
layout: rectangular  # or hexagonal
toroidal: false
metric_strength: 16  # 0 for the plain Euclidean distance
metric_landmarks: 200  # 0 for a linear metric
mode: batch  # or online, the paper's sample-by-sample rule
epochs: 10
batch_size: null
neighbourhood: null  # gaussian or triangular; null is gaussian for batch and triangular for online
width: null  # [first, last]; null follows the grid
rate: [0.9, 0.01]  # online only
init: pca  # or sample, random
supervision: none  # or skn, xyf
target_share: 0.15
class_weight: balanced
