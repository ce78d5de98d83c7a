"""Scores as torchmetrics classes."""

from protnn.metrics.classification import ClassificationScores

__all__ = ["ClassificationScores"]
