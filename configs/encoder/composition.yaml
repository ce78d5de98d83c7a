composition: {}
