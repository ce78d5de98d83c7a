reduced_composition:
  groups: chemical
  size: 1
