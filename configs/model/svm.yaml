# @package model.svm
kind: svm
standardise: true
threshold: 0.5
kernel: gaussian  # or linear, polynomial
C: 1.0
gamma: null  # null is 1 / (features x variance)
degree: 3
coef0: 0.0
exact_up_to: 25000  # samples; larger sets use a kernel approximation
rank: 1024
class_weight: balanced
