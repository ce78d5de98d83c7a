eigenvalues: {}
