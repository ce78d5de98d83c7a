"""Torch modules: encoders, the counter-propagation network and its baselines."""

from protnn.nn.clusters import ClusterMap
from protnn.nn.cpnn import CounterPropagation, GrossbergLayer, fit_together
from protnn.nn.decoder import TopologyDecoder
from protnn.nn.encoders import ESM2, Concatenate, Encoder, descriptors
from protnn.nn.kohonen import KohonenLayer
from protnn.nn.map_training import MapSettings, MapTraining
from protnn.nn.mlp import MLP
from protnn.nn.scaling import Projection, Standardise
from protnn.nn.svm import SVM
from protnn.nn.topology_network import TopologyNetwork

__all__ = [
    "ESM2",
    "MLP",
    "SVM",
    "ClusterMap",
    "Concatenate",
    "CounterPropagation",
    "Encoder",
    "GrossbergLayer",
    "KohonenLayer",
    "MapSettings",
    "MapTraining",
    "Projection",
    "Standardise",
    "TopologyDecoder",
    "TopologyNetwork",
    "descriptors",
    "fit_together",
]
