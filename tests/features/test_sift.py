import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from patchwood.features.sift import CLIP, FLAT_CONTRAST, dense_sift


def plain_sift(pixels, patch, step):
    """The formula, one patch and one cell at a time."""
    dy, dx = np.gradient(pixels.astype(float))
    away = np.abs(np.arctan2(dy, dx)[..., None] % (2 * np.pi) * 4 / np.pi - np.arange(8))
    votes = np.hypot(dy, dx)[..., None] * np.maximum(1 - np.minimum(away, 8 - away), 0)
    cell = patch // 4

    def triangle(length, corner):
        return np.maximum(1 - np.abs(np.arange(length) - corner - (cell - 1) / 2) / cell, 0) / cell

    def describe(top, left):
        rows = [triangle(pixels.shape[0], top + i * cell) for i in range(4)]
        columns = [triangle(pixels.shape[1], left + j * cell) for j in range(4)]
        raw = np.einsum("iy,jx,yxo->jio", rows, columns, votes, optimize=True).ravel()
        clipped = np.minimum(raw / np.linalg.norm(raw), CLIP)
        return clipped / np.linalg.norm(clipped) * min(np.linalg.norm(raw) / FLAT_CONTRAST, 1)

    tops, lefts = (range(0, side - patch + 1, step) for side in pixels.shape)
    return np.array([[describe(top, left) for left in lefts] for top in tops])


@given(
    seed=st.integers(0, 999),
    patch=st.sampled_from([8, 12, 16, 20]),
    step=st.integers(2, 9),
    spare=st.tuples(st.integers(0, 20), st.integers(0, 20)),
    levels=st.sampled_from([2, 256]),
)
def test_the_kernels_compute_the_formula(seed, patch, step, spare, levels):
    pixels = np.random.default_rng(seed).integers(0, levels, np.add(patch, spare), dtype=np.uint8)
    np.testing.assert_allclose(dense_sift(pixels, patch, step), plain_sift(pixels, patch, step), atol=1e-3)


def test_brightness_and_contrast_do_not_matter():
    pixels = np.random.default_rng(0).integers(0, 100, (40, 50), dtype=np.uint8)
    np.testing.assert_allclose(dense_sift(2 * pixels + 30, 20, 5), dense_sift(pixels, 20, 5), atol=1e-6)


def test_a_flat_picture_gives_zeros():
    assert not dense_sift(np.full((30, 30), 77, np.uint8), 20, 5).any()
