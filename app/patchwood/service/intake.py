"""Sort an upload's files into labelled pictures and skipped files. Nothing is stored here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.archives import list_archive
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.pictures.layout import (
    LONGEST_LABEL,
    Layout,
    Place,
    Split,
    clean_label,
    folders_of,
    is_clutter,
    is_table,
    read_layout,
)
from patchwood.service.context import Context
from patchwood.store.blobs import digest_of

_LOOSE = "loose pictures"


class Tags(BaseModel):
    """What the user says of the pictures that no folder speaks for."""

    model_config = ConfigDict(extra="forbid")

    label: str | None = Field(None, description="The class of loose pictures.", examples=["dent"])
    split: Split | None = Field(None, description="Training learns from neither `val` nor `test` pictures.")
    group: str | None = Field(
        None, max_length=LONGEST_LABEL, description="Shared by the pictures of one object or burst."
    )


class Skipped(BaseModel):
    file: str = Field(examples=["dent/7.jpg"])
    reason: str = Field(examples=["the file is empty"])


class Labelled(NamedTuple):
    file: File
    digest: str
    label: str
    split: Split | None
    group: str | None


@dataclass
class Intake:
    context: Context
    tags: Tags
    pictures: list[Labelled] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    layouts: set[str] = field(default_factory=set)

    def take(self, files: Sequence[File]) -> None:
        settings = self.context.settings
        loose = []
        for file in files:
            try:
                entries = list_archive(file, settings.max_files, settings.max_unpacked_bytes)
                if entries is None:
                    loose.append(file)
                else:
                    self._take_archive(entries)
            except TooLargeError:
                raise
            except InvalidInputError as error:
                self.skipped.insert(0, Skipped(file=file.name, reason=str(error)))  # Ahead of its entries.
        pictures = list(self._readable(loose))
        self._label(pictures, Layout(_LOOSE, [Place(None)] * len(pictures)))

    def _take_archive(self, entries: list[File]) -> None:
        entries = [entry for entry in entries if not is_clutter(entry.name)]
        if not entries:
            raise InvalidInputError("the archive holds no pictures")
        pictures = list(self._readable(entries))
        layout = read_layout([file.name for file, _ in pictures])
        is_one_class = len({place.label for place in layout.places} - {None}) < 2
        # The user's label yields to class folders, unless those lie within a folder of its name.
        if self.tags.label and (is_one_class or all(self.tags.label in folders_of(f.name) for f, _ in pictures)):
            layout = Layout(_LOOSE, [place._replace(label=None) for place in layout.places])
        elif is_one_class and any(is_table(entry.name) for entry in entries):
            raise InvalidInputError("label tables are not read; put the pictures in one folder a class")
        self._label(pictures, layout)

    def _readable(self, files: list[File]) -> Iterator[tuple[File, str]]:
        """Yield the files that decode whole, with their digests, so that training meets no bad one."""
        settings = self.context.settings

        # An archive is read on this thread, in order; only the decoding is spread.
        def contents() -> Iterator[tuple[File, bytes]]:
            for file in files:
                try:
                    yield file, file.read(settings.max_picture_bytes)
                except InvalidInputError as error:
                    self._skip(file, error)

        def check(item: tuple[File, bytes]) -> tuple[File, str | InvalidInputError]:
            file, data = item
            try:
                decode(data, wanted_pixels=1, max_pixels=settings.max_pixels)
            except InvalidInputError as error:
                return file, error
            return file, digest_of(data)

        for file, outcome in self.context.pool.stream(check, contents()):
            if isinstance(outcome, str):
                yield file, outcome
            else:
                self._skip(file, outcome)

    def _label(self, pictures: list[tuple[File, str]], layout: Layout) -> None:
        for (file, digest), place in zip(pictures, layout.places, strict=True):
            label = place.label or self.tags.label
            try:
                if label is None:
                    raise InvalidInputError(f"the picture has no label; {layout.remedy}")
                split, group = place.split or self.tags.split, self.tags.group or None
                self.pictures.append(Labelled(file, digest, clean_label(label), split, group))
                self.layouts.add(layout.name if place.label else _LOOSE)
            except InvalidInputError as error:
                self._skip(file, error)

    def _skip(self, file: File, error: InvalidInputError) -> None:
        self.skipped.append(Skipped(file=file.name, reason=str(error)))
