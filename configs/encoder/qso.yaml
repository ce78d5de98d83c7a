qso:
  distance: schneider_wrede
  max_lag: 30
  weight: 0.1
