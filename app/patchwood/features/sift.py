"""Dense SIFT: a 128-number descriptor for each patch of a regular grid.

A patch is 4×4 cells, and a cell is a histogram of 8 gradient directions. A pixel with gradient
magnitude m and direction θ (in eighths of a turn) adds to direction o of the cell centred at (cy, cx)

    m · Λ(θ − o) · Λ((y − cy) / cell) · Λ((x − cx) / cell),    where Λ(t) = max(0, 1 − |t|).

Nothing in that depends on the patch, so one grid of cells serves all the patches that overlap, and
the two spatial factors are applied one after the other. The descriptor is then normalized, clipped
and normalized again, as in Lowe's. His Gaussian window and the blur before it are left out: on a
dense grid neither adds accuracy.
"""

import math

import numpy as np

from patchwood.arrays import Floats, Pixels, kernel

DIRECTIONS = 8
CELLS = 4
DIMENSIONS = CELLS * CELLS * DIRECTIONS

CLIP = 0.2
# A patch with less contrast, in grey levels a pixel, fades towards zero instead of having its noise normalized.
FLAT_CONTRAST = 0.5
_NO_ENERGY = 1e-20


def dense_sift(pixels: Pixels, patch: int, step: int) -> Floats:
    """Return (rows, columns, 128) descriptors of the `patch`-sized squares that lie `step` apart."""
    cell = patch // CELLS
    spacing = math.gcd(cell, step)
    cells = _cell_histograms(pixels.astype(np.float32), cell, spacing)
    rows, columns = ((side - patch) // step + 1 for side in pixels.shape)
    descriptors = np.empty((rows, columns, DIMENSIONS), np.float32)
    _assemble(cells, step // spacing, cell // spacing, descriptors)
    _normalize(descriptors.reshape(-1, DIMENSIONS))
    return descriptors


@kernel
def _direction(dy: np.float32, dx: np.float32) -> np.float32:
    """atan2 in eighths of a turn, from 0 to 8, with an error below 0.001. Unlike libm's, it vectorizes."""
    across, along = abs(dy), abs(dx)
    ratio = min(across, along) / (max(across, along) + np.float32(1e-12))
    square = ratio * ratio
    angle = ratio * (np.float32(1.267329) + square * (np.float32(-0.367572) + square * np.float32(0.101017)))
    angle = np.float32(2) - angle if across > along else angle
    angle = np.float32(4) - angle if dx < 0 else angle
    return np.float32(8) - angle if dy < 0 else angle


@kernel
def _vote(image: Floats, y: int, scratch: Floats, votes: Floats) -> None:
    """Share the gradient of each pixel in row `y` between its two nearest directions: (8, width)."""
    height, width = image.shape
    above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
    slope, magnitude, angle = scratch[0], scratch[1], scratch[2]
    slope[0], slope[width - 1] = row[1] - row[0], row[width - 1] - row[width - 2]
    for x in range(width - 2):
        slope[x + 1] = np.float32(0.5) * (row[x + 2] - row[x])
    rise = np.float32(0.5 if 0 < y < height - 1 else 1.0)
    for x in range(width):
        dy, dx = rise * (below[x] - above[x]), slope[x]
        magnitude[x] = np.sqrt(dx * dx + dy * dy)
        angle[x] = _direction(dy, dx)
    for direction in range(DIRECTIONS):
        for x in range(width):
            away = abs(angle[x] - np.float32(direction))
            away = min(away, np.float32(DIRECTIONS) - away)
            votes[direction, x] = magnitude[x] * max(np.float32(1) - away, np.float32(0))


@kernel
def _cell_histograms(image: Floats, cell: int, spacing: int) -> Floats:
    """Return (rows, columns, 8) mean gradients for the cells whose corners lie `spacing` apart."""
    height, width = image.shape
    rows, columns = (height - cell) // spacing + 1, (width - cell) // spacing + 1
    # A cell takes votes from `margin` pixels before its corner.
    margin = cell // 2
    triangle = ((cell - np.abs(np.arange(2 * cell) - margin - (cell - 1) / 2)) / cell**2).astype(np.float32)

    scratch, votes = np.empty((3, width), np.float32), np.empty((DIRECTIONS, width), np.float32)
    strips = np.zeros((rows, DIRECTIONS * width), np.float32)
    flat_votes = votes.reshape(-1)
    for y in range(height):
        _vote(image, y, scratch, votes)
        for tap in range((y + margin) % spacing, 2 * cell, spacing):
            row = (y + margin - tap) // spacing
            if 0 <= row < rows:
                strip, weight = strips[row], triangle[tap]
                for i in range(len(strip)):
                    strip[i] += weight * flat_votes[i]

    # With x outermost, the second pass also runs along whole vectors.
    turned = np.ascontiguousarray(strips.reshape(rows * DIRECTIONS, width).T)
    cells = np.zeros((columns, rows * DIRECTIONS), np.float32)
    for column in range(columns):
        for tap in range(2 * cell):
            x = column * spacing - margin + tap
            if 0 <= x < width:
                total, source, weight = cells[column], turned[x], triangle[tap]
                for i in range(len(total)):
                    total[i] += weight * source[i]
    return cells.reshape(columns, rows, DIRECTIONS)


@kernel
def _assemble(cells: Floats, step: int, cell: int, descriptors: Floats) -> None:
    """Copy each patch's cells, column by column."""
    cell_rows, flat_cells = cells.shape[1], cells.reshape(-1)
    for row in range(descriptors.shape[0]):
        for column in range(descriptors.shape[1]):
            descriptor = descriptors[row, column]
            for j in range(CELLS):
                for i in range(CELLS):
                    start = ((column * step + j * cell) * cell_rows + row * step + i * cell) * DIRECTIONS
                    for o in range(DIRECTIONS):
                        descriptor[(j * CELLS + i) * DIRECTIONS + o] = flat_cells[np.uintp(start + o)]


@kernel
def _normalize(descriptors: Floats) -> None:
    # The length is not written as a constant, or LLVM unrolls these loops instead of vectorizing them.
    count, length = descriptors.shape
    for p in range(count):
        energy = np.float32(_NO_ENERGY)
        for k in range(length):
            energy += descriptors[p, k] * descriptors[p, k]
        contrast = np.sqrt(energy)
        ceiling = np.float32(CLIP) * contrast
        energy = np.float32(_NO_ENERGY)
        for k in range(length):
            clipped = min(descriptors[p, k], ceiling)
            descriptors[p, k] = clipped
            energy += clipped * clipped
        scale = min(contrast / np.float32(FLAT_CONTRAST), np.float32(1)) / np.sqrt(energy)
        for k in range(length):
            descriptors[p, k] *= scale
