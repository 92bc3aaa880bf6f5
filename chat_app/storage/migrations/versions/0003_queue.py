"""Queued follow-ups, and the model and mode of each thread."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "follow_ups",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("thread_id", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("message_id", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("thread_id", "user_id", "message_id", name="follow_ups_once"),
    )
    op.create_table(
        "thread_choices",
        sa.Column("thread_id", sa.Text, primary_key=True),
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("choices", sa.LargeBinary, nullable=False),
    )
