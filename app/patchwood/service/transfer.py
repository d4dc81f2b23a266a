"""Model files, out of the store and into it."""

import logging
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from patchwood.errors import DamagedError, InvalidInputError, PatchwoodError, TooLargeError
from patchwood.model import file
from patchwood.naming import SUFFIX
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.models import Version, add_version, get_version, with_file
from patchwood.service.names import Name
from patchwood.service.serving import ACTIVE
from patchwood.store.blobs import digest_of
from patchwood.store.deposit import Deposit
from patchwood.store.tables import ImportedRow, ModelRow, VersionRow

logger = logging.getLogger(__name__)


def export_model(context: Context, name: str, version: str | None) -> bytes:
    return with_file(context, name, version or ACTIVE, context.store.blobs.get)[1]


def import_model(context: Context, name: str, source: File) -> Version:
    """Add a model file as the next version. It becomes active only as the model's first."""
    return _import(context, name, _read(context, source))


def import_placed_files(context: Context) -> None:
    """Import each NAME.patchwood in the store's folder that has not been before. A bad one stops nothing."""
    for path in sorted(context.settings.store.glob(f"*{SUFFIX}")):
        try:
            _import_once(context, path)
        except ValidationError:
            logger.error("%r was not imported: a model's name is 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-'", path.name)
        except (PatchwoodError, OSError) as error:
            logger.error("%r was not imported: %s", path.name, error)


def _import_once(context: Context, path: Path) -> None:
    name = TypeAdapter(Name).validate_python(path.stem)
    # Servers that share a folder may start together.
    with FileLock(context.store.folder / "locks" / "import"):
        data = _read(context, File(path.name, path.stat().st_size, lambda: path.open("rb")))
        record = ImportedRow(name=name, digest=digest_of(data))
        with context.store.catalogue.read() as session:
            if session.scalar(select(ImportedRow).filter_by(name=record.name, digest=record.digest)):
                return
        logger.info("%s is now version %d of %s", path.name, _import(context, name, data, record).version, name)


def _read(context: Context, source: File) -> bytes:
    if source.size > (most := context.settings.max_model_bytes):
        raise TooLargeError(f"the file has {source.size:,} bytes, more than PATCHWOOD_MAX_MODEL_BYTES ({most:,})")
    return source.read()


def _import(context: Context, name: str, data: bytes, *records: ImportedRow) -> Version:
    try:
        card = file.loads_foreign(data).card
    except DamagedError as error:
        raise InvalidInputError(f"{error}; send a whole file as GET /v1/models/NAME/export gives it") from error
    with Deposit(context.store) as deposit:
        version = VersionRow(digest=deposit.add(data), size=len(data), card=card.model_dump())
        with deposit.recording() as session:
            session.add_all(records)
            is_first = session.scalar(select(ModelRow).filter_by(name=name)) is None
            add_version(session, name, version, None, activate=is_first)
    return get_version(context, name, str(version.number))
