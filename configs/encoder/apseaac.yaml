apseaac:
  max_lag: 30
  weight: 0.05
