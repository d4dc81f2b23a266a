"""Where a dataset holds something other than a folder or an archive does."""

from collections.abc import Iterator, Mapping

from patchwood.client.replies import Picture
from patchwood.errors import ConflictError

_SHOWN = 5


def check_agreement(dataset: str, held: Mapping[str, Picture], source: str, sent: Mapping[str, Picture]) -> None:
    """Either side may have the newer labels, and nothing tells which. Both take the pictures by id."""
    if differences := sorted(_differences(held, sent)):
        more = [f"and {len(differences) - _SHOWN:,} more"] if len(differences) > _SHOWN else []
        raise ConflictError(
            "\n  ".join(
                [f"the dataset '{dataset}' differs from {source}, and was left as it is:", *differences[:_SHOWN], *more]
            )
            + f"\nPass --replace to make it just what {source} holds, or --add to keep its own pictures and labels "
            "(in Python, `replace=True` or `upload`)"
        )


def _differences(held: Mapping[str, Picture], sent: Mapping[str, Picture]) -> Iterator[str]:
    for old in held.values():
        if (new := sent.get(old.id)) is None:
            yield f"{old.file} is only in the dataset"
        elif new.label != old.label:
            held_as = "unlabelled" if old.label is None else f"'{old.label}'"
            yield f"{new.file} is '{new.label}' here, but {held_as} in the dataset"
        elif new.split != old.split:
            yield f"{new.file} is for {new.split} here, but for {old.split} in the dataset"
