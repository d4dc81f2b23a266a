"""Workers on several machines, and blobs that belong to one catalogue."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "identity",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("job", sa.Column("run", sa.Uuid))
    op.create_index("ix_job_status", "job", ["status"])
    op.add_column("discarded", sa.Column("collected_at", sa.DateTime(timezone=True)))
    op.add_column("discarded", sa.Column("in_doubt_until", sa.DateTime(timezone=True)))
    op.create_index("ix_discarded_digest", "discarded", ["digest"])
    op.create_index("ix_discarded_collected_at", "discarded", ["collected_at"])
