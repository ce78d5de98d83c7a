# @package model.svm
kind: svm
scaling: features  # or encoders (one scale for each encoder), or none
threshold: 0.5
kernel: gaussian  # or linear, polynomial
C: 1.0
gamma: null  # null is 1 / (features x variance)
gamma_factor: 1.0
degree: 3
coef0: 0.0
exact_up_to: 25000  # samples; larger sets use a kernel approximation
rank: 1024
class_weight: balanced
