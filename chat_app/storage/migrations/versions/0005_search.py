"""The full-text index."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

POSTGRESQL = [
    "CREATE TABLE search_terms (id bigint PRIMARY KEY REFERENCES search_texts ON DELETE CASCADE, terms tsvector)",
    "CREATE INDEX search_terms_by_term ON search_terms USING gin (terms) WITH (gin_pending_list_limit = 256)",
]
# Terms come ready-made. The ascii tokenizer splits them at the spaces and leaves all other characters alone.
SQLITE = [
    "CREATE VIRTUAL TABLE search_terms USING fts5(terms, tokenize=ascii, detail=none, columnsize=0, prefix='2 3')",
    "CREATE TRIGGER search_texts_deleted AFTER DELETE ON search_texts"
    " BEGIN DELETE FROM search_terms WHERE rowid = old.id; END",
]


def upgrade() -> None:
    number = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "search_threads",
        sa.Column("id", number, primary_key=True),
        sa.Column("thread_id", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("complete_through", sa.Text, nullable=False, server_default=""),
        sa.Column("updated_at", sa.Double, nullable=False, server_default="0"),
        sa.UniqueConstraint("thread_id", "user_id"),
    )
    op.create_table(
        "search_texts",
        sa.Column("id", number, primary_key=True),
        sa.Column("thread", number, sa.ForeignKey("search_threads.id", ondelete="CASCADE"), nullable=False),
        sa.Column("message_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("search_texts_by_message", "search_texts", ["thread", "message_id"])
    op.create_index("search_texts_by_age", "search_texts", ["at"])
    for statement in SQLITE if op.get_bind().dialect.name == "sqlite" else POSTGRESQL:
        op.execute(statement)
    op.create_table(
        "search_backlog",
        sa.Column("run_id", sa.Text, sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    )
    op.execute("INSERT INTO search_backlog SELECT run_id FROM runs WHERE summary IS NOT NULL")
