"""Scores as torchmetrics classes."""

from protnn.metrics.classification import ClassificationScores
from protnn.metrics.regression import RegressionScores
from protnn.metrics.topology import SegmentScores, WholeTopologyAccuracy

__all__ = ["ClassificationScores", "RegressionScores", "SegmentScores", "WholeTopologyAccuracy"]
