import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit

from protnn import functional
from protnn.training.reduction import Reduction


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("outputs", [1, 3])
def test_selection_agrees_with_scikit_learn(device, direction, outputs):
    x = torch.randn(61, 10, dtype=torch.float64) @ torch.randn(10, 10).double() + 50
    x[:, 4] = 7
    y, folds = x[:, :outputs] + 3 * torch.randn(61, outputs), torch.randint(3, (61,))
    judge = SequentialFeatureSelector(
        Ridge(2.0),
        n_features_to_select=4,
        direction=direction,
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(folds),
    )
    chosen = getattr(functional, f"{direction}_selection")(
        x.to(device), y.to(device), folds.to(device), 4, 2.0
    )
    assert sorted(chosen.tolist()) == judge.fit(x.numpy(), y.numpy()).get_support(True).tolist()


@pytest.mark.parametrize(("name", "kind"), [("pca", PCA), ("factor", FactorAnalysis)])
def test_a_projection_is_scikit_learns_transform(name, kind):
    x = torch.randn(200, 3) @ torch.randn(3, 8) + torch.randn(200, 8) + 5
    projection = Reduction(name, 3).fit(x, list("abcdefgh"), x, [])
    expected = kind(3, random_state=0).fit(x.double().numpy()).transform(x.double().numpy())
    np.testing.assert_allclose(projection(x), expected, atol=1e-4)
