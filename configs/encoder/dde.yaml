dde: {}
