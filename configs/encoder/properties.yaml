properties:
  properties: [CIDH920105, BHAR880101, CHAM820101, CHAM820102, CHOC760101, BIGC670101, CHAM810101, DAYM780201]
  scale: raw
  length: null
  pooling: null
