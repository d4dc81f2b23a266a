"""The affine map under which one small picture correlates best with another (Evangelidis and Psarakis's ECC).

In this inverse form the fixed picture t is linearized, so its Jacobian G and H = GᵀG serve every step. For the moving
picture i as mapped so far, and with both centred, the map is composed with the inverse of

    Δ = H⁻¹Gᵀ(λi − t),    where λ = (tᵀt − tᵀGH⁻¹Gᵀt) / (iᵀt − iᵀGH⁻¹Gᵀt).

OpenCV's `findTransformECC` linearizes the moving one at each step, and takes longer.
"""

import numpy as np

from patchwood.arrays import Doubles, Floats, kernel

_STEPS = 12
_TOLERANCE = 1e-3
# Stripes say nothing of a move along them, which would leave H singular.
_DAMPING = 1e-4


def align(fixed: Floats, moving: Floats) -> Doubles | None:
    """Return the (2, 3) map from (x, y, 1) in `fixed` to (x, y) in `moving`, or None if none makes them alike."""
    jacobian = _jacobian(fixed)
    hessian = jacobian @ jacobian.T
    inverse = np.linalg.inv(hessian + np.diag(_DAMPING * hessian.diagonal() + 1e-12)).astype(np.float64)
    warp = np.eye(2, 3)
    return warp if _improve(warp, fixed, moving, jacobian, inverse) else None


@kernel
def _jacobian(picture: Floats) -> Doubles:
    """Return (6, pixels), centred: how the picture changes with each entry of the map."""
    side = len(picture)
    rows = np.empty((6, side * side))
    for y in range(side):
        for x in range(side):
            dx = (picture[y, min(x + 1, side - 1)] - picture[y, max(x - 1, 0)]) / 2
            dy = (picture[min(y + 1, side - 1), x] - picture[max(y - 1, 0), x]) / 2
            for k, change in enumerate((dx * x, dx * y, dx, dy * x, dy * y, dy)):
                rows[k, y * side + x] = change
    for row in rows:
        row -= row.mean()
    return rows


@kernel
def _improve(warp: Doubles, fixed: Floats, moving: Floats, jacobian: Doubles, inverse: Doubles) -> bool:
    target = fixed.ravel().astype(np.float64)
    target -= target.mean()
    own_step = _times(inverse, _times(jacobian, target))
    energy = _dot(target, target)
    unexplained = energy - _dot(_times(jacobian, target), own_step)
    moved, gain, correlation = np.empty_like(target), moving.std() / (fixed.std() + 1e-12), -1.0
    for _ in range(_STEPS):
        # What the map takes outside the picture is made to agree, so that it does not pull.
        _sample(moving, warp, target * gain, moved)
        moved -= moved.mean()
        product, pull = _dot(moved, target), _times(jacobian, moved)
        gain = (product - _dot(pull, own_step)) / unexplained
        if not gain > 0:
            return False
        last, correlation = correlation, product / np.sqrt(energy * _dot(moved, moved))
        if abs(correlation - last) < _TOLERANCE:
            break
        a, b, c, d, e, f = _times(inverse, pull) / gain - own_step
        determinant = (1 + a) * (1 + e) - b * d
        if not determinant > 0:
            return False
        for row in warp:
            row[0], row[1] = (
                (row[0] * (1 + e) - row[1] * d) / determinant,
                (row[1] * (1 + a) - row[0] * b) / determinant,
            )
            row[2] -= row[0] * c + row[1] * f
    return True


@kernel
def _sample(picture: Floats, warp: Doubles, outside: Doubles, samples: Doubles) -> None:
    """Bilinear."""
    side = len(picture)
    for y in range(side):
        for x in range(side):
            u, v = warp[0, 0] * x + warp[0, 1] * y + warp[0, 2], warp[1, 0] * x + warp[1, 1] * y + warp[1, 2]
            if not (0 <= u <= side - 1 and 0 <= v <= side - 1):
                samples[y * side + x] = outside[y * side + x]
                continue
            left, top = min(int(u), side - 2), min(int(v), side - 2)
            upper = picture[top, left] + (u - left) * (picture[top, left + 1] - picture[top, left])
            lower = picture[top + 1, left] + (u - left) * (picture[top + 1, left + 1] - picture[top + 1, left])
            samples[y * side + x] = upper + (v - top) * (lower - upper)


@kernel
def _times(matrix: Doubles, vector: Doubles) -> Doubles:
    return np.array([_dot(row, vector) for row in matrix])


@kernel
def _dot(first: Doubles, second: Doubles) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
