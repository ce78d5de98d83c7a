"""The SVM beside scikit-learn's SVC: fit on half of the samples and predict the other half."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from sklearn.datasets import make_classification
from sklearn.svm import SVC

from benchmarks.timing import Row, race
from protnn.nn import SVM


def rows(device: str) -> Iterator[Row]:
    for samples in (2000, 20_000):
        yield _fit_and_predict(samples, device)


def _fit_and_predict(samples: int, device: str) -> Row:
    features, labels = make_classification(2 * samples, 20, n_informative=12, flip_y=0.03, random_state=1)
    x, y = torch.tensor(features, device=device).float(), torch.tensor(labels, device=device)
    accuracy = {}

    def ours() -> None:
        svm = SVM(20, 2).to(device).fit(x[:samples], y[:samples], seed=0)
        accuracy["ours"] = float((svm(x[samples:]).argmax(1) == y[samples:]).double().mean())

    def theirs() -> None:
        svc = SVC().fit(features[:samples], labels[:samples])
        accuracy["theirs"] = svc.score(features[samples:], labels[samples:])

    row = race(f"SVM, fit and predict {samples:,} x 20", "samples", samples, ours, "SVC", theirs)
    return replace(row, note=f"accuracy {accuracy['ours']:.2%} vs {accuracy['theirs']:.2%}")
