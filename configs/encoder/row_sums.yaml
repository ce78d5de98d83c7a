row_sums: {}
