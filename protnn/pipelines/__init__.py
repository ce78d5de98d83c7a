"""Whole models, from sequences to answers, and the files that hold them."""

from protnn.pipelines.classifier import SequenceClassifier

__all__ = ["SequenceClassifier"]
