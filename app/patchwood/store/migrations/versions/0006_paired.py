"""A catalogue remembers that it has marked a place for its blobs."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("identity", sa.Column("paired_at", sa.DateTime(timezone=True)))
