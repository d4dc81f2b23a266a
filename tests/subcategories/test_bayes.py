import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from patchwood.subcategories.bayes import Classifiers, Shape, decide


@pytest.mark.parametrize("dimensions", [10, 200], ids=["more pictures", "more dimensions"])
def test_the_plain_classifier_is_scikit_learn_s(dimensions):
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(90, dimensions)) * np.geomspace(3, 0.1, dimensions)).astype(np.float32)
    vectors[:30, :3] += 2
    reference = make_pipeline(PCA(5, svd_solver="full"), GaussianNB(priors=[0.5, 0.5]))
    logs = reference.fit(vectors[:70], np.arange(70) < 30).predict_log_proba(vectors[70:])

    (log_odds,), _ = Classifiers.fit(vectors[:30], vectors[30:70], Shape(5, 0, False)).judge(vectors[70:])

    np.testing.assert_allclose(log_odds, logs[:, 1] - logs[:, 0], atol=1e-3)


def test_the_residual_tells_apart_what_the_components_cannot():
    random = np.random.default_rng(0)
    smooth, rough = (random.normal(size=(100, 50)).astype(np.float32) * np.float32([9] + [s] * 49) for s in (0.5, 1))

    def accepted(residual):
        log_odds, _ = Classifiers.fit(smooth[:50], rough[:50], Shape(1, 0.5, residual)).judge(smooth[50:])
        return (log_odds > 0).mean()

    assert accepted(residual=False) < 0.9 < 0.95 < accepted(residual=True)


@pytest.mark.parametrize(
    ("decision", "expected"), [("confident", -5), ("positive", 1), ("mixture", np.log((3 * np.exp(-5) + np.e) / 4))]
)
def test_classifiers_that_disagree(decision, expected):
    (score,), claims = decide(np.array([[-5.0], [1.0]]), [3, 1], decision)
    assert (score, claims.argmax()) == (pytest.approx(expected), 1)
