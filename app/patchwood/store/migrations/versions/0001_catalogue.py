"""Datasets, jobs and models."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _table("dataset", _required("name", sa.String), unique=["name"])
    _table(
        "label",
        _reference("label", "dataset", "CASCADE"),
        _required("name", sa.String),
        _required("negative", sa.Boolean),
        unique=["dataset_id", "name"],
    )
    _table(
        "picture",
        _reference("picture", "dataset", "CASCADE"),
        _required("digest", sa.String),
        _required("file_name", sa.String),
        _required("meta", sa.JSON),
        _reference("picture", "label", "SET NULL"),
        sa.Column("split", sa.String),
        sa.Column("group", sa.String),
        unique=["dataset_id", "digest"],
    )
    op.create_index("ix_picture_label_id", "picture", ["label_id"])
    _table(
        "job",
        _required("kind", sa.String),
        _required("request", sa.JSON),
        _required("snapshot", sa.JSON),
        _required("status", sa.String),
        _required("progress", sa.Double),
        _required("stage", sa.String),
        _required("attempts", sa.Integer),
        _required("result", sa.JSON),
        sa.Column("error", sa.String),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
    )
    _table("model", _required("name", sa.String), _required("last_version", sa.Integer), unique=["name"])
    _table(
        "version",
        _reference("version", "model", "CASCADE"),
        _required("number", sa.Integer),
        _reference("version", "job", "SET NULL"),
        _required("digest", sa.String),
        _required("size", sa.Integer),
        _required("card", sa.JSON),
        sa.UniqueConstraint("job_id", name="uq_version_job_id"),
        unique=["model_id", "number"],
    )
    _table(
        "alias",
        _reference("alias", "model", "CASCADE"),
        _required("name", sa.String),
        _reference("alias", "version", None),
        unique=["model_id", "name"],
    )
    op.create_index("ix_alias_version_id", "alias", ["version_id"])


def _table(name: str, *items: sa.schema.SchemaItem, unique: list[str] | None = None) -> None:
    constraints = [sa.UniqueConstraint(*unique, name="_".join(["uq", name, *unique]))] if unique else []
    common = _required("id", sa.Uuid), _required("created_at", sa.DateTime(timezone=True))
    op.create_table(name, *common, *items, *constraints, sa.PrimaryKeyConstraint("id", name=f"pk_{name}"))


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _reference(table: str, target: str, on_delete: str | None) -> sa.Column[Any]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{target}_id", ondelete=on_delete)
    return sa.Column(f"{target}_id", sa.Uuid, key, nullable=on_delete == "SET NULL")
