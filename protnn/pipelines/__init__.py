"""Whole models, from sequences to answers, and the files that hold them."""

from protnn.pipelines.classifier import SequenceClassifier
from protnn.pipelines.language_topology import LanguageTopologyModel
from protnn.pipelines.scanner import HelixScanner
from protnn.pipelines.topology import TopologyModel, TopologyPredictor

__all__ = [
    "HelixScanner",
    "LanguageTopologyModel",
    "SequenceClassifier",
    "TopologyModel",
    "TopologyPredictor",
]
