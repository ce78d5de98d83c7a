"""Data sets, Lightning modules and the experiments that `train.py` runs."""
