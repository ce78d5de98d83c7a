"""Torch modules: encoders, the counter-propagation network and its baselines."""

from protnn.nn.cpnn import CounterPropagation, GrossbergLayer
from protnn.nn.decoder import TopologyDecoder
from protnn.nn.encoders import ESM2, Concatenate, Encoder, descriptors
from protnn.nn.kohonen import KohonenLayer
from protnn.nn.map_training import MapSettings, MapTraining
from protnn.nn.mlp import MLP
from protnn.nn.scaling import Standardise
from protnn.nn.svm import SVM
from protnn.nn.topology_network import TopologyNetwork

__all__ = [
    "ESM2",
    "MLP",
    "SVM",
    "Concatenate",
    "CounterPropagation",
    "Encoder",
    "GrossbergLayer",
    "KohonenLayer",
    "MapSettings",
    "MapTraining",
    "Standardise",
    "TopologyDecoder",
    "TopologyNetwork",
    "descriptors",
]
