"""Freeing blobs, importing files once, evaluating, and paging through pictures."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, columns in (("discarded", ["digest"]), ("imported", ["name", "digest"])):
        op.create_table(
            table,
            sa.Column("id", sa.Uuid, primary_key=True),
            sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
            *(sa.Column(name, sa.String, nullable=False) for name in columns),
        )
    op.add_column("job", sa.Column("report", sa.JSON))
    op.create_index("ix_picture_digest", "picture", ["digest"])
    op.create_index("ix_picture_dataset_id_created_at_id", "picture", ["dataset_id", "created_at", "id"])
