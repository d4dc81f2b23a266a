"""Whether two small grey pictures show the same thing: mirrored, turned, moved, zoomed or lit differently."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from patchwood.arrays import Counts, Floats, kernel, unit_length
from patchwood.features.align import align

SIDE = 32

_OUTLINE_SIDE = 12
_BORDER = 3
_TREES, _LEAF = 4, 512
# Pictures that vary less have no detail to align, and only their shade to compare.
_FLAT = 0.01


def outline(picture: Floats) -> Floats:
    """Return a smaller square of unit length, whose products with others find likely pairs despite a small move."""
    coarse = cv2.resize(_band(picture, 2, 8), (_OUTLINE_SIDE, _OUTLINE_SIDE), interpolation=cv2.INTER_AREA)
    return unit_length((coarse - coarse.mean()).astype(np.float32).ravel()).reshape(coarse.shape)


def poses(square: NDArray[Any]) -> NDArray[Any]:
    """Return (8, side, side): every quarter turn, mirrored and not."""
    turned = np.stack([square, square.T])
    return np.concatenate([turned, turned[:, ::-1], turned[:, :, ::-1], turned[:, ::-1, ::-1]])


def closeness(outlines: Floats, other: Floats) -> Floats:
    """Return (8, n): the correlation of each pose of the `other` outline with each of n outlines."""
    return np.asarray(poses(other).reshape(8, -1) @ outlines.reshape(len(outlines), -1).T)


def neighbourhoods(outlines: Floats) -> list[Counts]:
    """Overlapping sets of indices, of bounded size, so that two like outlines almost surely share one.

    They are the leaves of random projection trees, on features that no pose changes.
    """
    everything = np.arange(len(outlines))
    if len(outlines) <= _TREES * _LEAF:
        return [everything]
    waves = np.cos(np.pi / _OUTLINE_SIDE * np.outer(range(_OUTLINE_SIDE), np.arange(_OUTLINE_SIDE) + 0.5), dtype="f4")
    spectra = np.abs(waves @ outlines @ waves.T)
    features, random = (spectra + spectra.swapaxes(1, 2)).reshape(len(outlines), -1), np.random.default_rng(0)

    def leaves(members: Counts) -> list[Counts]:
        if len(members) <= _LEAF:
            return [members]
        first, second = features[random.choice(members, 2, replace=False)]
        ordered = members[np.argsort(features[members] @ (first - second), kind="stable")]
        return [leaf for half in np.array_split(ordered, 2) for leaf in leaves(half)]

    return [leaf for _ in range(_TREES) for leaf in leaves(everything)]


def likeliest_pairs(outlines: Floats) -> list[tuple[float, int, int]]:
    """The n − 1 pairs of the closest spanning tree, each after its closeness. It links any run of like pictures."""
    flat, table = outlines.reshape(len(outlines), -1), np.full((len(outlines),) * 2, -np.inf, np.float32)
    for order in poses(np.arange(flat.shape[1]).reshape(outlines.shape[1:])):
        np.maximum(table, flat[:, order.ravel()] @ flat.T, out=table)
    partners = _prim(table).tolist()
    return [(float(table[partner, i]), partner, i) for i, partner in enumerate(partners) if i]


@kernel
def _prim(closeness: Floats) -> Counts:
    """Each point's partner on its way to the first, by Prim's algorithm."""
    count, newest = len(closeness), 0
    is_outside, best, partners = np.ones(count, np.bool_), np.full(count, -np.inf), np.zeros(count, np.int64)
    for _ in range(count - 1):
        is_outside[newest], best[newest] = False, -np.inf
        for i in range(count):
            if is_outside[i] and closeness[newest, i] > best[i]:
                best[i], partners[i] = closeness[newest, i], newest
        newest = int(best.argmax())
    return partners


def difference(first: Floats, second: Floats, first_outline: Floats, second_outline: Floats) -> float:
    """One less the correlation of the fine detail, after the best affine map: 0 for copies, about 0.7 for strangers."""
    if max(np.ptp(first), np.ptp(second)) < _FLAT:
        return float(abs(first.mean() - second.mean()) >= _FLAT)
    second = poses(second)[closeness(first_outline[None], second_outline).argmax()]
    if (warp := align(_band(first, 1, 6), _band(second, 1, 6))) is None:
        return 1.0
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(second, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
    one, other = (_band(own, 0.7, 2)[_BORDER:-_BORDER, _BORDER:-_BORDER].ravel() for own in (first, moved))
    return float(1 - unit_length(one) @ unit_length(other))


def _band(picture: Floats, finest: float, coarsest: float) -> Floats:
    fine, coarse = _blur(finest), _blur(coarsest)
    return fine @ picture @ fine.T - coarse @ picture @ coarse.T


@cache
def _blur(sigma: float) -> Floats:
    """The matrix that blurs columns. At this size a product is quicker than a filter."""
    return np.asarray(cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (1, 0), sigmaX=0, sigmaY=sigma), np.float32)
