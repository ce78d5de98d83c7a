import numpy as np
import pytest
import torch
from sklearn.datasets import make_classification, make_friedman1
from sklearn.svm import SVC, SVR

from protnn import InputError
from protnn.functional.svm import Kernel
from protnn.functional.svm_dual import FullGram, Problem, solve_dual
from protnn.nn import SVM

KERNELS = {"linear": "linear", "polynomial": "poly", "gaussian": "rbf"}


def dataset(samples, classes=2, **options):
    x, y = make_classification(2 * samples, 8, n_informative=5, n_classes=classes, random_state=0, **options)
    return torch.tensor(x[:samples]), torch.tensor(y[:samples]), torch.tensor(x[samples:]), y[samples:]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("cost", "class_weight"), [(1, None), (0.05, "balanced"), (20, "balanced")])
def test_decisions_match_svc(device, kernel, cost, class_weight):
    x, y, unseen, _ = dataset(400, weights=[0.75])
    svc = SVC(kernel=KERNELS[kernel], C=cost, coef0=1, class_weight=class_weight, tol=1e-5).fit(x, y)
    svm = SVM(8, 2, kernel, C=cost, coef0=1).to(device).fit(x, y, class_weight=class_weight)
    decisions = svm.decisions(unseen.to(device))[:, 0].cpu()
    np.testing.assert_allclose(decisions, svc.decision_function(unseen), atol=0.02, rtol=0.01)


def test_several_classes_match_svc(device):
    x, y, unseen, _ = dataset(400, classes=4)
    svc, svm = SVC(break_ties=True).fit(x, y), SVM(8, 4).to(device).fit(x, y)
    assert (svm(unseen.to(device)).argmax(1).cpu().numpy() == svc.predict(unseen)).mean() > 0.995
    assert torch.equal(svm.probabilities(x.to(device)).argmax(1), svm(x.to(device)).argmax(1))


@pytest.mark.parametrize("kernel", KERNELS)
def test_regression_matches_svr(device, kernel):
    x, y = map(torch.tensor, make_friedman1(300, 8, random_state=0))
    svr = SVR(kernel=KERNELS[kernel], epsilon=0.5, tol=1e-5).fit(x, y)
    svm = SVM(8, 1, kernel, regression=True, epsilon=0.5).to(device).fit(x, y)
    np.testing.assert_allclose(svm(x.to(device))[:, 0].cpu(), svr.predict(x), atol=0.02)


def test_the_tensor_solver_that_cuda_uses_matches_svc():
    x, y, unseen, _ = dataset(400)
    signs, kernel = 2.0 * y.double() - 1, Kernel("gaussian", 0.1)
    dual, intercept = solve_dual(
        FullGram(kernel(x, x)), Problem(signs, signs.clamp(max=0), signs.clamp(min=0))
    )
    expected = SVC(gamma=0.1, tol=1e-5).fit(x, y).decision_function(unseen)
    np.testing.assert_allclose(kernel(unseen, x) @ dual + intercept, expected, atol=0.01)


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
def test_the_approximation_is_about_as_accurate(device, kernel):
    x, y, unseen, truth = dataset(3000)
    svm = SVM(8, 2, kernel, exact_up_to=1000, rank=300).to(device).fit(x, y, seed=0)
    assert len(svm.vectors) <= 300
    accuracy = (svm(unseen.to(device)).argmax(1).cpu().numpy() == truth).mean()
    assert accuracy > SVC(kernel=KERNELS[kernel]).fit(x, y).score(unseen, truth) - 0.005


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_distance_from_the_origin_does_not_matter(kernel):
    x, y, unseen, _ = dataset(300)
    near, far = (SVM(8, 2, kernel).fit(x + offset, y)(unseen + offset) for offset in (0, 1e4))
    torch.testing.assert_close(near, far, atol=0.01, rtol=0)


def test_a_class_without_samples():
    with pytest.raises(InputError, match="class 2 has no training sample"):
        SVM(8, 3).fit(*dataset(50)[:2])
