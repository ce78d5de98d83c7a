one_hot:
  length: null
  pooling: null
