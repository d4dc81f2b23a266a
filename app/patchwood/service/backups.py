"""Backups. Each is a store's folder of its own, whichever database and blobs the original has."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from patchwood.errors import NotFoundError
from patchwood.settings import Settings
from patchwood.store.backup import copy_store, is_empty
from patchwood.store.folder import CATALOGUE_FILE, Store
from patchwood.store.key import StoredKey
from patchwood.store.sqlite import copy_catalogue


def back_up(settings: Settings, folder: Path) -> int:
    if not settings.database_url:
        _check_exists(settings.store)
    with closing(Store.of(settings)) as source:
        _check_holds_something(source, "the store")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(Store(folder)) as target:
            count = copy_store(source, target)
    StoredKey(settings.store).copy_to(StoredKey(folder))
    return count


def restore_from(settings: Settings, folder: Path) -> int:
    _check_exists(folder)
    with closing(Store.of(settings)) as target, TemporaryDirectory(dir=target.scratch) as stand_in:
        # Opening a store migrates it, and a backup must stay as it is. It may be read-only, too.
        copy_catalogue(folder / CATALOGUE_FILE, Path(stand_in, CATALOGUE_FILE))
        Path(stand_in, "blobs").symlink_to(folder.resolve() / "blobs")
        with closing(Store(Path(stand_in))) as source:
            _check_holds_something(source, f"{folder}, perhaps a backup that did not finish,")
            count = copy_store(source, target)
    StoredKey(folder).copy_to(StoredKey(settings.store))
    return count


def _check_exists(folder: Path) -> None:
    if not (folder / CATALOGUE_FILE).exists():
        raise NotFoundError(f"{folder} is neither a store nor a backup: it has no {CATALOGUE_FILE}")


def _check_holds_something(store: Store, what: str) -> None:
    with store.catalogue.read() as session:
        if is_empty(session):
            raise NotFoundError(f"{what} has no datasets, jobs or models to copy")
