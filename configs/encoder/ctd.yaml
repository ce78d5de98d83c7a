ctd: {}
