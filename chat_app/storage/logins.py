"""Sign-in's tables. They hold nothing that anyone could sign in with."""

import sqlalchemy as sa

from chat_app.storage.schema import metadata

logins = sa.Table(
    "logins",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),  # a hash of the cookie
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
)

attempts = sa.Table(
    "attempts",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("account", sa.Text, nullable=False),  # hashed, since people type passwords into the wrong field
    sa.Column("at", sa.Double, nullable=False),
    sa.Index("attempts_by_address", "address"),
)
