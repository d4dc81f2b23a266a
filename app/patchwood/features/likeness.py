"""Whether two small grey pictures show the same thing: mirrored, turned, moved, zoomed or lit differently."""

from collections.abc import Iterator

import cv2
import numpy as np

from patchwood.arrays import Floats, unit_length

SIDE = 32

_OUTLINE_SIDE = 12
_BORDER = 3
# Pictures that vary less have no detail to align, and only their shade to compare.
_FLAT = 0.01
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)


def outline(picture: Floats) -> Floats:
    """Return a smaller square of unit length, whose products with others find likely pairs despite a small move."""
    coarse = cv2.resize(_band(picture, 2, 8), (_OUTLINE_SIDE, _OUTLINE_SIDE), interpolation=cv2.INTER_AREA)
    return unit_length((coarse - coarse.mean()).astype(np.float32).ravel()).reshape(coarse.shape)


def poses(square: Floats) -> Floats:
    """Return (8, side, side): every quarter turn, mirrored and not."""
    turned = np.stack([square, square.T])
    return np.concatenate([turned, turned[:, ::-1], turned[:, :, ::-1], turned[:, ::-1, ::-1]])


def closeness(outlines: Floats, other: Floats) -> Floats:
    """Return (8, n): the correlation of each pose of the `other` outline with each of n outlines."""
    return poses(other).reshape(8, -1) @ outlines.reshape(len(outlines), -1).T


def likeliest_pairs(outlines: Floats) -> Iterator[tuple[int, int]]:
    """The n − 1 pairs of the closest spanning tree, by Prim's algorithm. Any run of like pictures is linked in it."""
    is_outside = np.ones(len(outlines), bool)
    best, partner, newest = np.full(len(outlines), -np.inf), np.zeros(len(outlines), int), 0
    for _ in range(len(outlines) - 1):
        is_outside[newest], best[newest] = False, -np.inf
        own = closeness(outlines, outlines[newest]).max(axis=0)
        closer = is_outside & (own > best)
        best[closer], partner[closer] = own[closer], newest
        newest = int(best.argmax())
        yield int(partner[newest]), newest


def difference(first: Floats, second: Floats, first_outline: Floats, second_outline: Floats) -> float:
    """One less the correlation of the fine detail, after the best affine map: 0 for copies, about 0.7 for strangers."""
    if max(np.ptp(first), np.ptp(second)) < _FLAT:
        return float(abs(first.mean() - second.mean()) >= _FLAT)
    second = poses(second)[closeness(first_outline[None], second_outline).argmax()]
    start, everywhere = np.eye(2, 3, dtype=np.float32), np.ones((SIDE, SIDE), np.uint8)
    fixed, moving = _band(first, 1, 6), _band(second, 1, 6)
    try:
        _, warp = cv2.findTransformECC(fixed, moving, start, cv2.MOTION_AFFINE, _STOP, everywhere, 1)
    except cv2.error:  # That is how it says that no map makes them alike.
        return 1.0
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(second, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
    one, other = (_band(own, 0.7, 2)[_BORDER:-_BORDER, _BORDER:-_BORDER].ravel() for own in (first, moved))
    return float(1 - unit_length(one) @ unit_length(other))


def _band(picture: Floats, finest: float, coarsest: float) -> Floats:
    sharp, blurred = (np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma), np.float32) for sigma in (finest, coarsest))
    return sharp - blurred
