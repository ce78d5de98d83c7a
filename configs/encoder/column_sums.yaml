column_sums: {}
