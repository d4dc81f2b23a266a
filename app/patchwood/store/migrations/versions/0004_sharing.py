"""Workers on several machines, and blobs that belong to one catalogue."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, columns in (("identity", []), ("worker", [sa.Column("beats", sa.Integer, nullable=False)])):
        op.create_table(
            table,
            sa.Column("id", sa.Uuid, primary_key=True),
            sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
            *columns,
        )
    op.add_column("job", sa.Column("run", sa.Uuid))
    op.create_index("ix_job_status", "job", ["status"])
    op.add_column("discarded", sa.Column("collected_at", sa.DateTime(timezone=True)))
    op.create_index("ix_discarded_digest", "discarded", ["digest"])
    op.create_index("ix_discarded_collected_at", "discarded", ["collected_at"])
