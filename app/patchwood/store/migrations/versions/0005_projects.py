"""What Custom Vision's projects, tags, images, iterations and publish names need."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("dataset", sa.Column("title", sa.String))
    op.add_column("dataset", sa.Column("description", sa.String))
    op.add_column("dataset", sa.Column("domain", sa.Uuid))
    op.add_column("label", sa.Column("description", sa.String))
    op.add_column("picture", sa.Column("width", sa.Integer))
    op.add_column("picture", sa.Column("height", sa.Integer))
    op.add_column("alias", sa.Column("published_as", sa.String))
    op.add_column("alias", sa.Column("published_to", sa.String))
    op.create_table(
        "iteration",
        sa.Column("id", sa.Uuid, sa.ForeignKey("job.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("dataset_id", sa.Uuid, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("title", sa.String),
        sa.Column("labels", sa.JSON, nullable=False),
        sa.Column("fingerprint", sa.String, nullable=False),
    )
    op.create_index("ix_iteration_dataset_id", "iteration", ["dataset_id"])
