# @package model.skn
defaults:
  - cpnn@_here_
  - _self_

supervision: skn
metric_strength: 0
