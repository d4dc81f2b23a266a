"""The splits of a dataset, and the names that people give them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Split = Literal["train", "val", "test"]

_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_NAME = re.compile(
    rf"(?:(.+)[ _-])?({'|'.join(_WORDS)})(?:[ _-]?(?:set|data|dataset|images?|imgs?|labels?|\d+))?", re.DOTALL
)


class SplitName(NamedTuple):
    split: Split
    # With a prefix, as in "steam train" or "blood test", the name may well be a class's.
    prefix: str | None


@lru_cache(maxsize=4096)
def split_name(name: str) -> SplitName | None:
    """Read a name such as "Valid", "training_set" or "seg_test"."""
    match = _NAME.fullmatch(name.lower())
    return SplitName(_WORDS[match[2]], match[1]) if match else None


def plain_split(name: str) -> Split | None:
    """The split that the name stands for, if it can stand for little else."""
    found = split_name(name)
    return found.split if found and not found.prefix else None
