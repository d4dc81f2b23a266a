"""Labelled pictures, as training sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from patchwood.arrays import Floats
from patchwood.features.extractors import Extractor
from patchwood.pictures.decode import decode
from patchwood.pictures.layout import Split


@dataclass(frozen=True)
class Example:
    """One picture. It holds no pixels, so any number of them fits in memory."""

    digest: str
    label: str
    read: Callable[[], bytes]
    split: Split | None = None
    group: str | None = None

    def describe(self, extractor: Extractor) -> Floats:
        """Return (rows, columns, dimensions) descriptors."""
        return extractor(decode(self.read(), extractor.area))


Examples = Sequence[Example]


def is_for_training(split: Split | None) -> bool:
    return split in (None, "train")
