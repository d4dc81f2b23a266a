"""Pictures on their way to descriptors, and labelled pictures as training sees them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Protocol

import numpy as np
import safetensors.numpy

from patchwood.arrays import Counts, Pixels
from patchwood.features.extractors import Descriptors, Dinov2, Extractor
from patchwood.features.network import Begun, Network
from patchwood.pictures.decode import Mode, decode
from patchwood.pictures.layout import Split


def describer(read: Callable[[], bytes], max_pixels: int | None = None) -> Callable[[Extractor], Descriptors]:
    """Describe one picture with any extractors. They share a decoding and the network's early blocks if they can."""
    decoded: dict[tuple[int, Mode], Pixels] = {}
    begun: dict[tuple[int, Network], Begun] = {}
    described: dict[Extractor, Descriptors] = {}

    def compute(extractor: Extractor) -> Descriptors:
        if (wanted := (extractor.area, extractor.mode)) not in decoded:
            decoded[wanted] = decode(read(), extractor.area, max_pixels, extractor.mode)
        if not isinstance(extractor, Dinov2):
            return extractor(decoded[wanted])
        if (shared := (extractor.side, extractor.network)) not in begun:
            begun[shared] = extractor.begin(decoded[wanted])
        return extractor.finish(begun[shared])

    def describe(extractor: Extractor) -> Descriptors:
        if extractor not in described:
            described[extractor] = compute(extractor)
        return described[extractor]

    return describe


class Cache(Protocol):
    """It may forget anything at any time."""

    def get(self, key: str, /) -> bytes | None: ...

    def __setitem__(self, key: str, data: bytes, /) -> None: ...


@dataclass(frozen=True)
class Example:
    """One picture. It holds no pixels, so any number of them fits in memory."""

    digest: str
    label: str
    read: Callable[[], bytes]
    split: Split | None = None
    group: str | None = None
    cache: Cache = field(default_factory=dict[str, bytes], compare=False, repr=False)

    def describe(self, extractor: Extractor) -> Descriptors:
        return self.describe_all([extractor])[0]

    def key_for(self, extractor: Extractor) -> str:
        return f"{self.digest}-{extractor.cache_key}"

    def describe_all(self, extractors: Sequence[Extractor]) -> list[Descriptors]:
        describe = describer(self.read)

        def recall(extractor: Extractor) -> Descriptors:
            if extractor.cache_key is None:
                return describe(extractor)
            if stored := self.cache.get(key := self.key_for(extractor)):
                return Descriptors(**safetensors.numpy.load(stored))
            self.cache[key] = safetensors.numpy.save(describe(extractor)._asdict())
            return describe(extractor)

        return [recall(extractor) for extractor in extractors]


Examples = Sequence[Example]


def is_for_training(split: Split | None) -> bool:
    return split in (None, "train")


def fingerprints(examples: Examples) -> Counts:
    """The first 60 bits of each digest."""
    return np.array([int(example.digest[:15], 16) for example in examples], np.int64)


def by_class(examples: Examples) -> Iterator[list[Example]]:
    """The examples must be in the order of their labels."""
    return (list(own) for _, own in groupby(examples, lambda example: example.label))


def spread_over_classes(examples: Examples, count: int) -> Examples:
    """Up to `count` pictures: one of each class, then another of each, and so on."""
    ranked = [(rank, example) for own in by_class(examples) for rank, example in enumerate(own)]
    return [example for _, example in sorted(ranked, key=lambda pair: (pair[0], pair[1].digest))[:count]]
