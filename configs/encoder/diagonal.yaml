diagonal: {}
