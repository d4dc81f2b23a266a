"""Labels that may be one class, typed in two ways."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

DIFFERENCE = "only in letter case, width or a final full stop"


def similar_labels(labels: Iterable[str]) -> Iterator[list[str]]:
    """Each group of them, the most frequent or else the plainest first. "a" and "A" are two classes of letters."""
    counts, groups = Counter(labels), defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label != _plain(label))):
        if len(label) > 1:
            groups[_plain(label)].append(label)
    return (group for group in groups.values() if len(group) > 1)


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")
