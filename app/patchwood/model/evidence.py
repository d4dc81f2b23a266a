"""Where in a picture a forest sees a class."""

import cv2
import numpy as np

from patchwood.arrays import Floats, Pixels
from patchwood.features.extractors import Descriptors, Extractor, Sift
from patchwood.model.forest import Forest

_FOR, _AGAINST = (255, 64, 0), (0, 32, 96)
_STRONGEST_TINT = 0.65
# Weaker log-odds stay faint, even where the picture has none stronger.
_WEAKEST_FULL_EVIDENCE = 1.0


def patch_evidence(forest: Forest, descriptors: Descriptors, label: int) -> Floats:
    """Return (rows, columns): each patch's log-odds for the class, against the mean of the others."""
    densities = forest.score(descriptors).evidence
    assert densities is not None
    others = np.delete(densities, label, axis=0)
    return np.asarray(densities[label] - np.logaddexp.reduce(others) + np.log(len(others)), np.float32)


def draw_evidence(pixels: Pixels, evidence: Floats, extractor: Extractor) -> Pixels:
    """Tint RGB pixels orange where the evidence is for the class, and dark blue where it is against."""
    if isinstance(extractor, Sift):
        # Its patches overlap, so each alone is noisy, and the outermost are centred some steps from the edge.
        overlap = extractor.patch / extractor.step
        evidence = np.pad(np.asarray(cv2.GaussianBlur(evidence, (0, 0), overlap / 3)), int(overlap / 2), mode="edge")
    scale = max(float(np.percentile(np.abs(evidence), 95)), _WEAKEST_FULL_EVIDENCE)
    heat = cv2.resize(evidence / scale, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(-1, 1)[..., None]
    tint = np.where(heat > 0, _FOR, _AGAINST)
    return np.asarray(pixels + _STRONGEST_TINT * np.abs(heat) * (tint - pixels), np.uint8)
