singular_values: {}
