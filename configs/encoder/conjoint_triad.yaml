conjoint_triad:
  scaled: true
