"""The models that a server answers with: which file each name stands for, and those that are in memory."""

import logging
from collections.abc import Iterable
from threading import Condition, Lock
from typing import Any, NamedTuple
from uuid import UUID

from cachetools import LRUCache, cached
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from patchwood.errors import PatchwoodError
from patchwood.model import file
from patchwood.model.model import Model
from patchwood.model.warm import warm_model
from patchwood.store.folder import Store
from patchwood.store.tables import AliasRow, IterationRow, ModelRow, VersionRow

logger = logging.getLogger(__name__)

ACTIVE = "active"
# More would hold up a start.
_MOST_LOADED_AHEAD = 4
# A loaded model takes up to about so many times its file's size.
_GROWTH = 3

_ALIASES = select(AliasRow.id, AliasRow.version_id, AliasRow.published_as).order_by(AliasRow.id)
_TALLY = select(func.count(), func.max(VersionRow.created_at))
_NAMES = (
    select(ModelRow.name, AliasRow.name, VersionRow.number, VersionRow.digest, VersionRow.size)
    .join_from(VersionRow, ModelRow)
    .outerjoin(VersionRow.aliases)
    .order_by(VersionRow.created_at.desc())
)
# Custom Vision's clients know a version by its project and its alias.
PUBLICATIONS = (
    select(IterationRow.id, ModelRow.name, VersionRow.number, IterationRow.labels, IterationRow.dataset_id)
    .add_columns(AliasRow.name.label("alias"))
    .join(VersionRow, VersionRow.job_id == IterationRow.id)
    .join(ModelRow, ModelRow.id == VersionRow.model_id)
    .join(AliasRow, AliasRow.version_id == VersionRow.id)
    .where(AliasRow.published_as.is_not(None))
)


class Target(NamedTuple):
    number: int
    digest: str
    size: int


class ServedModels:
    """The most recently used models, within a memory budget. Requests for one model share its load."""

    def __init__(self, store: Store, budget: int, cores: int) -> None:
        self._store, self._cores = store, cores
        # A model beyond the budget is kept alone, not loaded anew for each request.
        self._loaded: LRUCache[str, Model] = LRUCache(budget, getsizeof=lambda model: min(model.nbytes, budget))
        self.get = cached(self._loaded, key=lambda digest: digest, condition=Condition())(self._load)
        # These stand in for the catalogue while it is unchanged or away. Their keys end in an alias or a number.
        self.last_known: dict[tuple[str, str], Target] = {}
        self.last_published: dict[tuple[UUID, str], Row[*tuple[Any, ...]]] = {}
        self._state: object = None
        self._revision: int | None = None
        self._refreshing = Lock()

    @property
    def count(self) -> int:
        return len(self._loaded)

    @property
    def nbytes(self) -> int:
        return int(self._loaded.currsize)

    @property
    def is_current(self) -> bool:
        """Whether the catalogue has certainly not changed since the last refresh."""
        return self._revision is not None and self._revision == self._store.catalogue.database.revision()

    def refresh(self) -> None:
        """Learn what any process has changed, and load the versions that aliases have moved to."""
        with self._refreshing:
            if self.is_current:
                return
            before, revision = self.last_known, self._store.catalogue.database.revision()
            with self._store.catalogue.read() as session:
                if (state := (session.execute(_ALIASES).all(), session.execute(_TALLY).one())) != self._state:
                    self._read_names(session)
            self._state, self._revision = state, revision
            if before is not self.last_known:
                aliases = ((key, target) for key, target in self.last_known.items() if not key[1].isdecimal())
                moved = [(before.get(key), target) for key, target in aliases if before.get(key) != target]
                self._load_ahead(moved[:_MOST_LOADED_AHEAD])

    def _read_names(self, session: Session) -> None:
        self.last_published = {(own.dataset_id, own.alias): own for own in session.execute(PUBLICATIONS)}
        self.last_known = {
            (model, name): Target(number, digest, size)
            for model, alias, number, digest, size in session.execute(_NAMES)
            for name in filter(None, (alias, str(number)))
        }

    def _load_ahead(self, moved: Iterable[tuple[Target | None, Target]]) -> None:
        """One that nobody here has asked for must not push out those in use."""
        for former, target in moved:
            has_room = self.nbytes + _GROWTH * target.size <= self._loaded.maxsize
            if has_room or (former and former.digest in self._loaded):
                try:
                    self.get(target.digest)
                except PatchwoodError as error:
                    logger.error("a model could not be loaded: %s", error)

    def _load(self, digest: str) -> Model:
        warm_model(model := file.loads(self._store.blobs.get(digest)), self._cores)
        return model
