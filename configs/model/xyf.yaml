# @package model.xyf
defaults:
  - cpnn@_here_
  - _self_

supervision: xyf
metric_strength: 0
