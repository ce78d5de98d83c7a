"""Torch modules: encoders, the counter-propagation network and its baselines."""

from protnn.nn.cpnn import CounterPropagation, GrossbergLayer
from protnn.nn.encoders import Adjacency, DecagonalIsometries, Encoder, RowSums
from protnn.nn.kohonen import KohonenLayer
from protnn.nn.map_training import MapSettings, MapTraining
from protnn.nn.mlp import MLP
from protnn.nn.scaling import Standardise
from protnn.nn.svm import SVM

__all__ = [
    "MLP",
    "SVM",
    "Adjacency",
    "CounterPropagation",
    "DecagonalIsometries",
    "Encoder",
    "GrossbergLayer",
    "KohonenLayer",
    "MapSettings",
    "MapTraining",
    "RowSums",
    "Standardise",
]
