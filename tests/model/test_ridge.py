import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from patchwood.model.progress import Progress
from patchwood.model.ridge import fit_ridge
from patchwood.model.scorer import Training
from tests.helpers import example


@pytest.mark.parametrize(("landmarks", "reference"), [(1000, KernelRidge(3)), (20, Ridge(3, fit_intercept=False))])
def test_it_is_ridge_regression_with_balanced_classes(pool, landmarks, reference):
    """With a linear kernel, landmarks that span the space lose nothing."""
    truth = np.repeat([0, 1, 2], [560, 30, 10])
    vectors = (np.random.default_rng(0).normal(size=(600, 8)) + np.eye(3, 8)[truth]).astype(np.float32)
    examples = [example("abc"[label], vector.tobytes()) for label, vector in zip(truth, vectors, strict=True)]
    reference.fit(vectors, np.eye(3)[truth] - 1 / 3, sample_weight=200 / np.bincount(truth)[truth])

    kept, coefficients = fit_ridge(
        lambda one: np.frombuffer(one.read(), np.float32),
        lambda around: lambda others, first: others @ around[first:].T,
        landmarks,
        3,
        Training(examples, list("abc"), None, 0, pool, Progress()),
    )

    assert len(kept) == min(landmarks, 600)
    np.testing.assert_allclose(vectors @ kept.T @ coefficients, reference.predict(vectors), atol=2e-3)
