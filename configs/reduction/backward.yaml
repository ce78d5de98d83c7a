name: backward
features: 20
folds: 5  # within the training fold, to judge each step by a ridge regression
ridge: 1.0
