tripeptide: {}
