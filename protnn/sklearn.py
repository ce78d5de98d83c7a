"""protnn's encoders and its CPNN as scikit-learn estimators, for `Pipeline` and `GridSearchCV`."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from protnn.batch import SequenceBatch
from protnn.errors import InputError
from protnn.nn import CounterPropagation
from protnn.nn.encoders import encoder

Array = NDArray[Any]


class SequenceEncoder(TransformerMixin, BaseEstimator):
    """Turns a list or a column of sequences into features. `encoder` and `options` are those of `protnn.encoder`.

    In a search, vary one option as `options__max_lag`.

    >>> SequenceEncoder("qso", {"max_lag": 2}).set_output(transform="pandas").fit_transform(["MKTAY"]).columns[-1]
    'lag2'
    """

    def __init__(
        self,
        encoder: str | Sequence[str] = "composition",
        options: Mapping[str, Any] | None = None,
        device: str = "cpu",
        dtype: str = "float32",
    ) -> None:
        self.encoder, self.options, self.device, self.dtype = encoder, options, device, dtype

    def set_params(self, **params: Any) -> Self:
        nested = {
            key.removeprefix("options__"): params.pop(key)
            for key in list(params)
            if key.startswith("options__")
        }
        super().set_params(**params)
        if nested:
            self.options = {**(self.options or {}), **nested}
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        built = encoder(self.encoder, **self.options or {})
        if built.per_residue:
            built = built.for_lengths(self._batch(X).lengths.tolist())
        self.encoder_ = built.to(self.device, getattr(torch, np.dtype(self.dtype).name))
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.encoder_(self._batch(X).to(self.device)).numpy(force=True)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(self.encoder_.feature_names, object)

    def _batch(self, X: Any) -> SequenceBatch:
        if len(getattr(X, "shape", ())) == 2:
            if X.shape[1] != 1:
                raise InputError(
                    f"expected one column of sequences, got {X.shape[1]}; try a ColumnTransformer"
                )
            X = np.asarray(X)[:, 0]
        return SequenceBatch.from_strings(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags


class _CPNN(BaseEstimator):
    def __init__(
        self,
        grid: tuple[int, int] | None = None,
        *,
        layout: str = "rectangular",
        toroidal: bool = False,
        epochs: int = 10,
        mode: str = "batch",
        neighbourhood: str | None = None,
        width: tuple[float, float] | None = None,
        rate: tuple[float, float] = (0.9, 0.01),
        init: str = "pca",
        supervision: str = "none",
        metric_strength: float = 16.0,
        metric_landmarks: int = 200,
        class_weight: Any = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.grid, self.layout, self.toroidal, self.epochs, self.mode = grid, layout, toroidal, epochs, mode
        self.neighbourhood, self.width, self.rate, self.init = neighbourhood, width, rate, init
        self.supervision, self.metric_strength, self.metric_landmarks = (
            supervision,
            metric_strength,
            metric_landmarks,
        )
        self.class_weight, self.device, self.random_state = class_weight, device, random_state

    def _fit(self, X: Array, targets: Array, weights: Any) -> Self:
        x, y = self._tensor(X), self._tensor(targets)
        side = 2 * min(20, max(2, round(len(x) ** 0.5 / 3)))
        grid = self.grid or (side, side)
        with torch.random.fork_rng(devices=[]):
            network = CounterPropagation(
                x.shape[1], y.shape[1], grid, layout=self.layout, toroidal=self.toroidal
            )
        self.network_ = network.to(x)
        if self.metric_strength:
            network.learn_metric(
                x, y, class_weight=weights, strength=self.metric_strength, landmarks=self.metric_landmarks
            )
        names = ("epochs", "mode", "neighbourhood", "width", "rate", "init", "supervision")
        seed = int(check_random_state(self.random_state).randint(2**31))
        self.network_.fit(
            x, y, class_weight=weights, seed=seed, **{name: getattr(self, name) for name in names}
        ).eval()
        return self

    def _tensor(self, values: Array) -> torch.Tensor:
        return torch.from_numpy(np.require(values, np.float32, ["C", "W"])).to(self.device)

    def _features(self, X: ArrayLike) -> torch.Tensor:
        check_is_fitted(self)
        return self._tensor(validate_data(self, X, reset=False))

    def _outputs(self, X: ArrayLike) -> Array:
        x = self._features(X)
        return self.network_(x).double().numpy(force=True)

    def winners(self, X: ArrayLike) -> Array:
        """Each sample's neuron, numbered row by row."""
        x = self._features(X)
        return self.network_.winners(x).numpy(force=True)


class CPNNClassifier(ClassifierMixin, _CPNN):
    """A `CounterPropagation` with a learned metric. Scale its input. By default the grid grows with the samples.

    >>> from sklearn.pipeline import make_pipeline
    >>> pipeline = make_pipeline(SequenceEncoder(), CPNNClassifier(random_state=0))
    >>> pipeline.fit(["LLVI", "KDEK", "AVLL", "DERK"], ["oily", "polar"] * 2).predict(["LVLL"]).tolist()
    ['oily']
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        weights = None
        if self.class_weight is not None and len(self.classes_) > 1:
            weights = compute_class_weight(self.class_weight, classes=self.classes_, y=labels).tolist()
        return self._fit(features, indices[:, None] == np.arange(len(self.classes_)), weights)

    def predict_proba(self, X: ArrayLike) -> Array:
        shares = self._outputs(X)
        return shares / shares.sum(1, keepdims=True)

    def predict(self, X: ArrayLike) -> Array:
        indices = self._outputs(X).argmax(1)
        return self.classes_[indices]


class CPNNRegressor(RegressorMixin, _CPNN):
    """`CPNNClassifier`'s twin for one or more numbers."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, values = validate_data(self, X, y, multi_output=True, y_numeric=True)
        self.target_shape_ = values.shape[1:]
        return self._fit(features, values.reshape(len(values), -1), self.class_weight)

    def predict(self, X: ArrayLike) -> Array:
        return self._outputs(X).reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
