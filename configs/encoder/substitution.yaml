substitution:
  matrix: BLOSUM62
  length: null
  pooling: null
