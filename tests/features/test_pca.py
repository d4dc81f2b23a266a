import numpy as np

from patchwood.features.pca import Projection


def test_the_projection_is_onto_the_leading_singular_vectors():
    random = np.random.default_rng(0)
    samples = (random.normal(size=(500, 12)) @ random.normal(size=(12, 12)) + 1).astype(np.float32)
    left, spread, _ = np.linalg.svd(samples - samples.mean(axis=0), full_matrices=False)

    projection = Projection.fit(samples, 4)

    np.testing.assert_allclose(np.abs(projection(samples)), np.abs(left * spread)[:, :4], atol=1e-2)
    np.testing.assert_allclose(projection.columns(samples, 2), projection(samples).T[:2], atol=1e-4)
