"""Labels that may be one class, typed in two ways."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

DIFFERENCE = "only in letter case, width or a final full stop"


def similar_labels(labels: Iterable[str]) -> Iterator[list[str]]:
    """Each group of them, the most frequent first. Single letters are classes of their own in either case."""
    groups = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        if len(label) > 1:
            groups[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(label)
    return (group for group in groups.values() if len(group) > 1)
