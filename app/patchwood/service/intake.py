"""Sort an upload's files into labelled pictures and skipped files. No picture is read whole here, nor stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from pydantic import BaseModel, Field

from patchwood.errors import InvalidInputError, TooLargeError, printable
from patchwood.pictures.archives import Unpacker
from patchwood.pictures.files import File
from patchwood.pictures.formats import HEAD_BYTES, picture_formats
from patchwood.pictures.layout import Layout, Split, clean_label, is_hidden, is_system_file
from patchwood.pictures.placing import Placing, place_by_layout, place_pictures
from patchwood.pictures.tables import TableReader, Tables, is_table
from patchwood.service.names import Printable
from patchwood.service.spelling import DIFFERENCE, similar_labels
from patchwood.service.upload_options import UploadOptions
from patchwood.settings import Settings

_WORKBOOKS = (".xlsx", ".ods")


class Skipped(BaseModel):
    file: Printable = Field(examples=["dent/7.jpg"])
    reason: Printable = Field(examples=["the file is empty"])


class Labelled(NamedTuple):
    file: File
    label: str
    split: Split | None
    group: str | None


@dataclass
class _Bundle:
    """The files of one archive, or the loose ones."""

    archive: File | None
    pictures: list[File] = field(default_factory=list)
    tables: list[File] = field(default_factory=list)


class Intake:
    def __init__(self, files: Sequence[File], options: UploadOptions, unpacker: Unpacker, settings: Settings) -> None:
        self.pictures: list[Labelled] = []
        self.layouts: set[str] = set()
        self.warnings: list[str] = []
        self.ignored = 0
        self._options, self._parts = options, {printable(file.name) for file in files}
        self._reader = TableReader(
            settings.max_table_bytes, settings.max_files, options.table_encoding or "utf-8", options.label_column
        )
        # Apart, so that what matters most is said first.
        self._archives_skipped: list[Skipped] = []
        self._pictures_skipped: list[Skipped] = []
        self._others_skipped: list[Skipped] = []

        loose, *archives = self._sort(files, unpacker)
        everything = [picture for bundle in (loose, *archives) for picture in bundle.pictures]
        # A table that comes beside archives may speak for their pictures.
        shared = self._read_tables(loose.tables, everything)
        for bundle in archives:
            own = self._read_tables(bundle.tables, bundle.pictures)
            self._place(bundle, Tables(shared.read + own.read, shared.failed + own.failed))
        self._place(loose, shared)
        self._skip_misspelt()

    @property
    def skipped(self) -> list[Skipped]:
        return self._archives_skipped + self._pictures_skipped + self._others_skipped

    def skipped_like(self, names: Iterable[str]) -> list[Skipped]:
        """What was skipped and may have been, or held, a picture with one of these names."""
        endings = set(map(basename, names))
        return [own for own in self.skipped if endings and (own.file in self._parts or basename(own.file) in endings)]

    def skip_picture(self, file: File, reason: object) -> None:
        self._pictures_skipped.append(_skipped(file, reason))

    def _sort(self, files: Sequence[File], unpacker: Unpacker) -> list[_Bundle]:
        bundles = [_Bundle(None)]
        for file in files:
            try:
                entries = None if file.name.lower().endswith(_WORKBOOKS) else unpacker.entries(file)
            except TooLargeError:
                raise
            except InvalidInputError as error:
                self._archives_skipped.append(_skipped(file, error))
                continue
            if entries is None:
                self._sort_file(file, bundles[0])
            else:
                bundles.append(_Bundle(file))
                for entry in entries:
                    self._sort_file(entry, bundles[-1])
        return bundles

    def _sort_file(self, file: File, bundle: _Bundle) -> None:
        if bundle.archive and is_system_file(file.name):
            self.ignored += 1
            return
        hidden = bundle.archive and is_hidden(file.name)
        try:
            picture_formats(file.head(HEAD_BYTES))
        except InvalidInputError as error:
            if hidden:
                self.ignored += 1
            elif is_table(file.name):
                bundle.tables.append(file)
            else:
                self._others_skipped.append(_skipped(file, error))
            return
        if hidden:
            self._others_skipped.append(_skipped(file, "the file or a folder around it is hidden; rename it to add it"))
        else:
            bundle.pictures.append(file)

    def _read_tables(self, files: list[File], pictures: list[File]) -> Tables:
        if self._options.layout:
            self._others_skipped += [_skipped(file, "with `layout`, the folders give the labels") for file in files]
            return Tables([], [])
        tables = self._reader.read(files, pictures)
        self.warnings += filter(None, (table.warning for table in tables.read))
        return tables

    def _place(self, bundle: _Bundle, tables: Tables) -> None:
        archive, pictures, options = bundle.archive, bundle.pictures, self._options
        try:
            if not pictures:
                raise InvalidInputError("the archive holds no pictures that can be read")
            if archive and options.layout:
                self._label(place_by_layout(pictures, Layout.parse(options.layout), options.label))
            else:
                self._label(place_pictures(pictures, tables, options.label, has_folders=archive is not None))
        except InvalidInputError as error:
            self._archives_skipped += [_skipped(file, error) for file in ([archive] if archive else pictures)]
            if pictures:
                return  # The error already tells of a table that is at fault.
        own = set(bundle.tables)
        self._others_skipped += [_skipped(file, error) for file, error in tables.failed if file in own]

    def _label(self, placing: Placing) -> None:
        before = len(self.pictures)
        for file, place in placing.places.items():
            try:
                if place.label is None:
                    raise InvalidInputError(f"the picture has no label: {place.problem}")
                split = place.split or self._options.split
                self.pictures.append(Labelled(file, clean_label(place.label), split, self._options.group))
            except InvalidInputError as error:
                self.skip_picture(file, error)
        if len(self.pictures) > before:
            self.layouts |= placing.layouts
            self.warnings += filter(None, [placing.warning])

    def _skip_misspelt(self) -> None:
        """Merging could be as wrong as making a class of a slip, so the rarer spelling is left to the user."""
        groups = similar_labels(picture.label for picture in self.pictures)
        usual = {rarer: commonest for commonest, *others in groups for rarer in others}
        for picture in self.pictures:
            if picture.label in usual:
                self.skip_picture(
                    picture.file,
                    f"its label '{picture.label}' differs from '{usual[picture.label]}' {DIFFERENCE}; "
                    "spell them alike or, if it is another class, send that in an upload of its own",
                )
        self.pictures = [picture for picture in self.pictures if picture.label not in usual]


def _skipped(file: File, reason: object) -> Skipped:
    return Skipped(file=file.name, reason=str(reason))
