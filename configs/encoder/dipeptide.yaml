dipeptide: {}
