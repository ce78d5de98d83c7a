esm2:
  model: facebook/esm2_t12_35M_UR50D
  layers: [-1]
  length: null
  pooling: mean  # or max; null joins the rows of all positions
  precision: auto
  cache: true
