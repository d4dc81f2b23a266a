"""The catalogue's tables. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import JSON, DateTime, Dialect, ForeignKey, Index, MetaData, String, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from patchwood.pictures.layout import Split

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite stores no time zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=value.tzinfo or UTC) if value else None


class Row(DeclarativeBase):
    # Later migrations can alter a constraint only by its name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {datetime: UtcDateTime, dict[str, Any]: JSON, Status: String, Split: String}  # noqa: RUF012

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    created_at: Mapped[datetime] = mapped_column(default=now)


class DatasetRow(Row):
    __tablename__ = "dataset"

    name: Mapped[str] = mapped_column(unique=True)
    # As a Custom Vision project, it has a name of any text, and a domain that changes nothing.
    title: Mapped[str | None]
    description: Mapped[str | None]
    domain: Mapped[UUID | None]


class LabelRow(Row):
    __tablename__ = "label"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    dataset_id: Mapped[UUID] = mapped_column(ForeignKey("dataset.id", ondelete="CASCADE"))
    name: Mapped[str]
    negative: Mapped[bool] = mapped_column(default=False)
    description: Mapped[str | None]


class PictureRow(Row):
    __tablename__ = "picture"
    __table_args__ = (UniqueConstraint("dataset_id", "digest"), Index(None, "dataset_id", "created_at", "id"))

    dataset_id: Mapped[UUID] = mapped_column(ForeignKey("dataset.id", ondelete="CASCADE"))
    digest: Mapped[str] = mapped_column(index=True)
    file_name: Mapped[str]
    meta: Mapped[dict[str, Any]] = mapped_column(default=dict)
    label_id: Mapped[UUID | None] = mapped_column(ForeignKey("label.id", ondelete="SET NULL"), index=True)
    split: Mapped[Split | None]
    group: Mapped[str | None]
    width: Mapped[int | None]
    height: Mapped[int | None]

    label: Mapped[LabelRow | None] = relationship(lazy="joined")


class JobRow(Row):
    __tablename__ = "job"

    kind: Mapped[str]
    request: Mapped[dict[str, Any]]
    # The pictures as they were on acceptance, until it ends: (digest, label, split, group) each.
    snapshot: Mapped[list[Any]] = mapped_column(JSON, deferred=True)
    status: Mapped[Status] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str] = mapped_column(default="queued")
    attempts: Mapped[int] = mapped_column(default=0)
    # The latest start. A worker that was taken for dead finds another's here, and stops.
    run: Mapped[UUID | None]
    result: Mapped[dict[str, Any]] = mapped_column(default=dict)
    report: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    error: Mapped[str | None]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class ModelRow(Row):
    __tablename__ = "model"

    name: Mapped[str] = mapped_column(unique=True)
    # Counts on past deleted versions, so that a number never names two.
    last_version: Mapped[int] = mapped_column(default=0)

    versions: Mapped[list["VersionRow"]] = relationship(order_by="VersionRow.number", viewonly=True)


class VersionRow(Row):
    __tablename__ = "version"
    __table_args__ = (UniqueConstraint("model_id", "number"),)

    model_id: Mapped[UUID] = mapped_column(ForeignKey("model.id", ondelete="CASCADE"))
    number: Mapped[int]
    job_id: Mapped[UUID | None] = mapped_column(ForeignKey("job.id", ondelete="SET NULL"), unique=True)
    digest: Mapped[str]
    size: Mapped[int]
    # A copy of the model file's card, so that listing opens no file.
    card: Mapped[dict[str, Any]]

    job: Mapped[JobRow | None] = relationship()
    aliases: Mapped[list["AliasRow"]] = relationship(order_by="AliasRow.name", viewonly=True)


class AliasRow(Row):
    __tablename__ = "alias"
    __table_args__ = (UniqueConstraint("model_id", "name"),)

    model_id: Mapped[UUID] = mapped_column(ForeignKey("model.id", ondelete="CASCADE"))
    name: Mapped[str]
    version_id: Mapped[UUID] = mapped_column(ForeignKey("version.id"), index=True)
    # If publishing made it: the name as it was given, and the prediction resource that was named.
    published_as: Mapped[str | None]
    published_to: Mapped[str | None]


class IterationRow(Row):
    """A job that trains a dataset's own model, with what Custom Vision's clients need of it later."""

    __tablename__ = "iteration"

    id: Mapped[UUID] = mapped_column(ForeignKey("job.id", ondelete="CASCADE"), primary_key=True)
    # No foreign key: a model outlives its dataset, and so what is published goes on answering.
    dataset_id: Mapped[UUID] = mapped_column(index=True)
    number: Mapped[int]
    title: Mapped[str | None]
    # The classes as they were on acceptance: (id, name, negative, pictures) each.
    labels: Mapped[list[Any]] = mapped_column(JSON)
    # Of the job's method and snapshot, to tell whether anything has changed since.
    fingerprint: Mapped[str]

    job: Mapped[JobRow] = relationship(lazy="joined")
    version: Mapped[VersionRow | None] = relationship(
        primaryjoin="IterationRow.id == foreign(VersionRow.job_id)", lazy="joined", viewonly=True
    )


class PretrainedRow(Row):
    """The blob with a network's weights, from which new models take theirs."""

    __tablename__ = "pretrained"

    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str]


class DiscardedRow(Row):
    """A blob that a deleted row named. The collector removes it, unless something else still does."""

    __tablename__ = "discarded"

    digest: Mapped[str] = mapped_column(index=True)
    collected_at: Mapped[datetime | None] = mapped_column(index=True)
    # The bucket did not answer a request to remove the blob, and may yet do so.
    in_doubt_until: Mapped[datetime | None]


class ImportedRow(Row):
    """A model file that was found in the store's folder, so that it is not imported again."""

    __tablename__ = "imported"

    name: Mapped[str]
    digest: Mapped[str]


class IdentityRow(Row):
    """The one row's id is also kept with the blobs, so that no catalogue takes another's for its own."""

    __tablename__ = "identity"

    paired_at: Mapped[datetime | None]


# Those whose rows name a blob, by its `digest`.
NAMING_TABLES = (PictureRow, VersionRow, PretrainedRow)
