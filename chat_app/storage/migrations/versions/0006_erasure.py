"""What it takes to erase in time: the age of unsent things, and where each thread was last seen."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for table in ("follow_ups", "thread_choices"):  # the age of the rows that exist counts from now
        op.add_column(table, sa.Column("at", sa.Double, nullable=False, server_default=str(int(time.time()))))
    op.create_table(
        "unsent_files",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("thread_id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("in_new_chat", sa.Boolean, nullable=False),
    )
    op.create_table(
        "listed_threads",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("thread_id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("store", sa.Text, nullable=False),
    )
