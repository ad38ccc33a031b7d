"""Connects to PostgreSQL, directly or through a pooler such as PgBouncer.

A pooler may give each transaction another session and refuses start-up options, so nothing is set for a
session: each transaction sets its own schema and time limits, and no statement is prepared.
"""

from __future__ import annotations

import sqlalchemy as sql

from experience_engine.environment.extras import explain_missing
from experience_engine.storage.errors import StoreError

# A server that vanishes without closing its sockets must not hold the learner for minutes.
_CONNECTING = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "prepare_threshold": None,
}
# Nor may a teammate's laptop that fell asleep in the middle of a save hold everyone else.
_BEGINNING = sql.text(
    "SELECT set_config('search_path', quote_ident(:schema), true), set_config('lock_timeout', '20s', true), "
    "set_config('idle_in_transaction_session_timeout', '2min', true)"
)


def parse_url(address: str) -> sql.URL:
    if address.partition("://")[2].partition(":")[2].count("@") > 1:
        # The rest of the password would be taken for the host, and be named in messages.
        raise StoreError("`database_url` has an @ in its password or its options. Write that one as %40.")
    try:
        url = sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise StoreError(
            "`database_url` is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/NAME."
        )
    return url


def make_engine(url: sql.URL, schema: str) -> sql.Engine:
    try:
        engine = sql.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args=_CONNECTING,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise StoreError(explain_missing("`database_url`", "postgres")) from None
    sql.event.listen(engine, "begin", lambda connection: connection.execute(_BEGINNING, {"schema": schema}))
    return engine
