import cv2
import numpy as np

from patchwood.features.align import align

PICTURE = cv2.resize(np.random.default_rng(0).normal(size=(8, 8)).astype("f4"), (32, 32), interpolation=cv2.INTER_CUBIC)


def test_it_finds_a_planted_map_as_opencv_does():
    planted = cv2.getRotationMatrix2D((16, 16), 6, 1.08) + np.array([0, 0, 0.7])
    moved = 3 * cv2.warpAffine(PICTURE, planted, (32, 32), borderMode=cv2.BORDER_REFLECT) + 1
    _, reference = cv2.findTransformECC(PICTURE, moved, np.eye(2, 3, dtype="f4"), cv2.MOTION_AFFINE)
    corners = np.array([[4, 4, 27, 27], [4, 27, 4, 27], [1, 1, 1, 1]])
    for expected in (planted, reference):
        np.testing.assert_allclose(align(PICTURE, moved) @ corners, expected @ corners, atol=0.3)


def test_no_map_makes_a_negative_or_a_blank_alike():
    assert align(PICTURE, -PICTURE) is align(PICTURE, 0 * PICTURE) is align(0 * PICTURE, PICTURE) is None
