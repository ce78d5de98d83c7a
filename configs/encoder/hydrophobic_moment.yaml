hydrophobic_moment:
  window: 11
  angle: 100
