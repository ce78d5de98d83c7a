coupling:
  distance: schneider_wrede
  max_lag: 30
  normalise: false
