"""Whole models, from sequences to answers, and the files that hold them."""

from protnn.pipelines.language_topology import LanguageTopologyModel
from protnn.pipelines.scanner import HelixScanner
from protnn.pipelines.sequence_model import Committee, SequenceModel, SequencePredictor
from protnn.pipelines.topology import TopologyModel, TopologyPredictor

__all__ = [
    "Committee",
    "HelixScanner",
    "LanguageTopologyModel",
    "SequenceModel",
    "SequencePredictor",
    "TopologyModel",
    "TopologyPredictor",
]
