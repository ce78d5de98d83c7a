"""The mathematics as plain functions of tensors. `protnn.nn` wraps them in modules."""

from protnn.functional.graph import adjacency, dim, row_sums
from protnn.functional.grid import Grid
from protnn.functional.linear import discriminant_directions, principal_axes
from protnn.functional.maps import neighbourhood_means, paper_schedule, quantisation_error, u_matrix
from protnn.functional.svm import Kernel
from protnn.kernels import nearest

__all__ = [
    "Grid",
    "Kernel",
    "adjacency",
    "dim",
    "discriminant_directions",
    "nearest",
    "neighbourhood_means",
    "paper_schedule",
    "principal_axes",
    "quantisation_error",
    "row_sums",
    "u_matrix",
]
