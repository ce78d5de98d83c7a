cksaap:
  gaps: [1, 2, 3]
