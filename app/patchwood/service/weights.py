"""The pretrained weights for new models. The store keeps them, so that every worker and later run has the same."""

import shutil
from contextlib import suppress
from pathlib import Path

import safetensors.numpy
from cachetools import LRUCache, cached
from sqlalchemy import select

from patchwood.errors import DamagedError, OutageError, UnavailableError
from patchwood.features import hub
from patchwood.features.extractors import Dinov2
from patchwood.features.network import Network, load_network
from patchwood.store.blobs import Blobs
from patchwood.store.collector import discard
from patchwood.store.deposit import Deposit
from patchwood.store.folder import Store
from patchwood.store.tables import PretrainedRow

_REMEDY = (
    "To get the weights, run `patchwood weights` with a network, or `patchwood weights FOLDER` on another machine and "
    "name a copy of that folder in PATCHWOOD_WEIGHTS; then train again"
)
_THE_ROW = select(PretrainedRow).filter_by(name=Dinov2.name)


def get_network(store: Store, folder: Path | None) -> Network:
    """Take the weights from the named folder, else the store, else the hub; but from the hub only if none is named."""
    try:
        if folder and (folder / hub.FILE).exists():
            return _keep(store, folder / hub.FILE)
        if network := kept_network(store):
            return network
        if folder:
            raise UnavailableError(f"PATCHWOOD_WEIGHTS names {folder}, which has no {hub.FILE}")
        return _replace(store, hub.read_network(hub.download()))
    except OutageError:
        raise
    except UnavailableError as error:
        raise UnavailableError(f"{error}. {_REMEDY}") from error


def kept_network(store: Store) -> Network | None:
    if digest := _kept(store):
        with suppress(DamagedError):  # Unlike users' own files, these can be had again.
            return _load(store.blobs, digest)
    return None


def fetch_weights(store: Store, folder: Path | None) -> None:
    """Put the weights in the store: those in `folder`, which gets the hub's if it has none."""
    if folder is None:
        _replace(store, hub.read_network(hub.download()))
        return
    if not (path := folder / hub.FILE).exists():
        source = hub.download()
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path.with_suffix(".part")).replace(path)
    _replace(store, hub.read_network(path))


def _kept(store: Store) -> str | None:
    with store.catalogue.read() as session:
        return row.digest if (row := session.scalar(_THE_ROW)) else None


def _keep(store: Store, path: Path) -> Network:
    network = _read(path, path.stat().st_mtime_ns)
    if _kept(store) == network.digest and store.blobs.has(network.digest):
        return network
    return _replace(store, network)


def _replace(store: Store, network: Network) -> Network:
    with Deposit(store) as deposit:
        digest = deposit.add(safetensors.numpy.save(network.weights))
        with deposit.recording() as session:
            discard(session, select(PretrainedRow.digest).where(PretrainedRow.digest != digest))
            row = session.scalar(_THE_ROW) or PretrainedRow(name=Dinov2.name)
            row.digest = digest
            session.add(row)
    return network


# Setting up a network takes most of a second, so a worker keeps its last one.
@cached(LRUCache(1))
def _read(path: Path, modified: int) -> Network:
    return hub.read_network(path)


@cached(LRUCache(1))
def _load(blobs: Blobs, digest: str) -> Network:
    return load_network(safetensors.numpy.load(blobs.get(digest)))
