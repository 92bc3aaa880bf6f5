"""Tables as they are today. migrations/ gets a database there."""

import sqlalchemy as sa

metadata = sa.MetaData()

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("run_id", sa.Text, primary_key=True),
    sa.Column("thread_id", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("prompt_id", sa.Text, nullable=False),
    sa.Column("follows", sa.Text, nullable=False),
    sa.Column("summary", sa.LargeBinary),  # the settled turn, so that opening a thread reads no deltas
    sa.Index("runs_by_thread", "thread_id", "started_at"),
    sa.Index("runs_by_age", "started_at"),
)

batches = sa.Table(
    "batches",
    metadata,
    sa.Column("run_id", sa.Text, sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    # Two writers of one run would both continue from the same event, so the second fails here.
    sa.Column("first_seq", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("cursor", sa.Text, nullable=False),  # the backend's last frame that the log holds with this batch
    sa.Column("events", sa.LargeBinary, nullable=False),
)

# Files that were attached to a draft, and that no message is known to use.
unsent_files = sa.Table(
    "unsent_files",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("thread_id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("in_new_chat", sa.Boolean, nullable=False),
)

# Where each thread was last listed. deleted_elsewhere.py says why.
listed_threads = sa.Table(
    "listed_threads",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("thread_id", sa.Text, primary_key=True),
    sa.Column("created_at", sa.Double, nullable=False),  # the backend's
    sa.Column("address", sa.Text, nullable=False),  # the backend's
    sa.Column("store", sa.Text, nullable=False),  # a random name, shared by threads that were listed together
)
