"""Runs and their batches of events."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("run_id", sa.Text, primary_key=True),
        sa.Column("thread_id", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("prompt_id", sa.Text, nullable=False),
        sa.Column("follows", sa.Text, nullable=False),
        sa.Column("summary", sa.LargeBinary),
    )
    op.create_index("runs_by_thread", "runs", ["thread_id", "started_at"])
    op.create_index("runs_by_age", "runs", ["started_at"])
    op.create_table(
        "batches",
        sa.Column("run_id", sa.Text, sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
        sa.Column("first_seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("cursor", sa.Text, nullable=False),
        sa.Column("events", sa.LargeBinary, nullable=False),
    )
