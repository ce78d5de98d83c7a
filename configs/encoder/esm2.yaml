esm2:
  model: facebook/esm2_t12_35M_UR50D
  layers: [-1]
  length: null
  pooling: null
  precision: float32
  cache: true
