"""The mathematics as plain functions of tensors. `protnn.nn` wraps them in modules."""

from protnn.functional.compositions import (
    cksaap,
    composition,
    conjoint_triad,
    dde,
    dipeptide,
    reduced_composition,
    tripeptide,
)
from protnn.functional.graph import (
    adjacency,
    column_sums,
    diagonal,
    dim,
    eigenvalues,
    row_sums,
    singular_values,
)
from protnn.functional.grid import Grid
from protnn.functional.labels import allowed_roles
from protnn.functional.linear import discriminant_directions, principal_axes
from protnn.functional.maps import (
    neighbourhood_means,
    paper_schedule,
    quantisation_error,
    soft_winners,
    u_matrix,
)
from protnn.functional.order import apseaac, coupling, geary, moran, moreau_broto, pseaac, qso
from protnn.functional.physicochemical import ctd, hydrophobic_moment, mean_properties, weighted_properties
from protnn.functional.residues import Residues, one_hot, properties, substitution
from protnn.functional.scoring import count_matching_segments, is_whole_topology_right
from protnn.functional.selection import backward_selection, forward_selection
from protnn.functional.svm import Kernel
from protnn.kernels import nearest

__all__ = [
    "Grid",
    "Kernel",
    "Residues",
    "adjacency",
    "allowed_roles",
    "apseaac",
    "backward_selection",
    "cksaap",
    "column_sums",
    "composition",
    "conjoint_triad",
    "count_matching_segments",
    "coupling",
    "ctd",
    "dde",
    "diagonal",
    "dim",
    "dipeptide",
    "discriminant_directions",
    "eigenvalues",
    "forward_selection",
    "geary",
    "hydrophobic_moment",
    "is_whole_topology_right",
    "mean_properties",
    "moran",
    "moreau_broto",
    "nearest",
    "neighbourhood_means",
    "one_hot",
    "paper_schedule",
    "principal_axes",
    "properties",
    "pseaac",
    "qso",
    "quantisation_error",
    "reduced_composition",
    "row_sums",
    "singular_values",
    "soft_winners",
    "substitution",
    "tripeptide",
    "u_matrix",
    "weighted_properties",
]
