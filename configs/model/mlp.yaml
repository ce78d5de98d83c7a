# @package model.mlp
kind: mlp
scaling: features  # or encoders (one scale for each encoder), or none
threshold: 0.5
hidden: [64]
dropout: 0.1
epochs: 60
batch_size: 256
learning_rate: 0.003
weight_decay: 0.01
patience: 5
validation_share: 0.15  # of the training folds, in whole families
class_weight: balanced
