"""The SVM, the MLP and feature selection beside scikit-learn's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.datasets import make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from benchmarks import inputs
from benchmarks.timing import Row, Work, race
from benchmarks.training import settings
from protnn.functional import forward_selection
from protnn.functional.team import ALONE
from protnn.nn import MLP, SVM
from protnn.training.data_module import FeatureData
from protnn.training.fitting import fit
from protnn.training.learners import GradientLearner
from protnn.training.run import Run


def rows(device: str) -> Iterator[Row]:
    for samples, features in ((2000, 20), (20_000, 20), (3000, 400)):
        yield _svm(samples, features, device)
    for samples, features in ((20_000, 20), (5000, 400)):
        yield _mlp(samples, features, device)
    yield _selection(device)


def _data(samples: int, features: int, device: str) -> tuple[Any, Any, torch.Tensor, torch.Tensor]:
    values, labels = make_classification(samples, features, n_informative=12, flip_y=0.03, random_state=1)
    values = values.astype(np.float32)
    return values, labels, torch.tensor(values, device=device), torch.tensor(labels, device=device)


def _svm(samples: int, features: int, device: str) -> Row:
    values, labels, x, y = _data(2 * samples, features, device)
    found = {}

    def ours() -> None:
        svm = SVM(features, 2).to(device).fit(x[:samples], y[:samples], seed=0)
        found["ours"] = float((svm(x[samples:]).argmax(1) == y[samples:]).double().mean())
        found["vectors"] = len(svm.vectors)

    def theirs() -> None:
        found["theirs"] = (
            SVC().fit(values[:samples], labels[:samples]).score(values[samples:], labels[samples:])
        )

    ours()
    work = Work(ours, samples, 4 * samples * features * found["vectors"])
    row = race(
        f"SVM, fit and predict {samples:,} x {features}", "samples", work, {"SVC": Work(theirs, samples)}
    )
    return replace(row, note=f"accuracy {found['ours']:.2%} vs {found['theirs']:.2%}")


def _mlp(samples: int, features: int, device: str, epochs: int = 20) -> Row:
    values, labels, x, y = _data(samples, features, device)
    run = Run(inputs.scratch(), settings(f"trainer.accelerator={device}", "logger=null"))

    def ours() -> None:
        learner = GradientLearner(MLP(features, 2, dropout=0), epochs)
        fit(run, "mlp", learner, FeatureData(x, y, torch.zeros_like(y).bool(), None, True, ALONE))

    theirs = MLPClassifier(64, batch_size=256, max_iter=epochs, n_iter_no_change=epochs)
    work = Work(ours, samples * epochs, 4 * samples * epochs * features * 64)
    peers = {"MLPClassifier": Work(partial(theirs.fit, values, labels), work.amount)}
    return race(f"MLP under Lightning, {samples:,} x {features}", "samples", work, peers)


def _selection(device: str) -> Row:
    values, labels, x, y = _data(5000, 400, device)
    ours = partial(forward_selection, x, y[:, None], torch.arange(5000, device=device) // 1000, 20)
    theirs = SequentialFeatureSelector(Ridge(), n_features_to_select=2, scoring="neg_mean_squared_error")
    peers = {"SequentialFeatureSelector": Work(partial(theirs.fit, values, labels), 2)}
    work = Work(ours, 20, traffic=21 * x.nbytes)
    return race(
        "forward selection, 20 of 400, 5,000 samples", "steps", work, peers, "the peer's two cheapest steps"
    )
