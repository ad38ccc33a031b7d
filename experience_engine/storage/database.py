"""Opens the SQL database, SQLite or PostgreSQL, and brings its schema up to date."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy.schema import CreateSchema

from experience_engine.core.lessons import make_id
from experience_engine.extras import explain_missing
from experience_engine.home import Home
from experience_engine.memory.errors import MigrationError
from experience_engine.memory.migrations import MigrationRegistry, apply_pending, current_version, exclusive
from experience_engine.settings import Settings
from experience_engine.storage.errors import StoreError
from experience_engine.storage.schema import MIGRATIONS, SCRUB_OWED, VERSIONS_TABLE, records

_BACKUP_TABLE = "records_backup_"
# A server that vanishes without closing its sockets must not hold the learner for minutes.
_IMPATIENT = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
# Nor may a teammate's laptop that fell asleep in the middle of a save hold everyone else.
_TIME_LIMITS = "-clock_timeout=20s -cidle_in_transaction_session_timeout=2min"


@dataclass(frozen=True, slots=True)
class Database:
    engine: sql.Engine
    name: str
    """For messages; never holds a password."""
    backups: Path | None = None
    spool: Path | None = None
    """Where changes wait while a server cannot take them."""

    @property
    def shared(self) -> bool:
        """Whether other daemons may be writing to it."""
        return self.engine.dialect.name == "postgresql"

    @contextmanager
    def connect(self) -> Iterator[sql.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except sql.exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            remedy = (
                "Check the server and `database_url`."
                if self.shared
                else "Check the disk's free space and the file's permissions; move a damaged file away."
            )
            raise StoreError(f"Cannot use the store at {self.name}: {cause}. {remedy}") from None

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        with self.connect() as connection, connection.begin():
            yield connection

    def migrate(self, migrations: MigrationRegistry = MIGRATIONS) -> None:
        with self.connect() as connection:
            found = current_version(connection, VERSIONS_TABLE)
            self._refuse_newer(found, migrations)
            if 0 < found < migrations.all[-1].version:
                self._back_up(connection, found)
            try:
                apply_pending(connection, migrations, VERSIONS_TABLE)
            except MigrationError as error:
                cause = str(error).partition("\n")[0]
                raise StoreError(
                    f"Cannot upgrade the store at {self.name}. {cause}. Check free space and permissions."
                ) from None

    def check_format(self, connection: sql.Connection) -> None:
        """A teammate with a later version may have migrated it since it was opened."""
        if self.shared:
            found = connection.exec_driver_sql(f"SELECT max(version) FROM {VERSIONS_TABLE}").scalar_one()
            self._refuse_newer(found, MIGRATIONS)

    def owe_scrub(self, connection: sql.Connection) -> None:
        """If the process dies between this transaction and `scrub`, the next one to open it scrubs."""
        connection.execute(records.delete().where(records.c.kind == SCRUB_OWED))
        connection.execute(records.insert().values(kind=SCRUB_OWED, id="", revision=0, body=b""))

    def scrub_if_owed(self) -> None:
        with self.transaction() as connection:
            owed = connection.scalar(sql.select(records.c.kind).where(records.c.kind == SCRUB_OWED))
        if owed:
            self.scrub()

    def scrub(self) -> None:
        """Erases every trace of what was removed or rewritten: free pages, the journal and backups."""
        with self.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            if self.shared:
                for table in sql.inspect(connection).get_table_names():
                    if table.startswith(_BACKUP_TABLE):
                        sql.Table(table, sql.MetaData()).drop(connection)
                connection.exec_driver_sql("VACUUM FULL records")
            else:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise StoreError(
                        f"The change is saved, but another program has {self.name} open, so the old text is "
                        "still in it. Close that program, then run `experience stop` and `experience start`."
                    )
            if self.backups and self.backups.exists():
                shutil.rmtree(self.backups)
            connection.execute(records.delete().where(records.c.kind == SCRUB_OWED))

    def close(self) -> None:
        self.engine.dispose()

    def _refuse_newer(self, found: int, migrations: MigrationRegistry) -> None:
        if found > (known := migrations.all[-1].version):
            raise StoreError(
                f"The store at {self.name} has format {found}, and this version of Experience Engine "
                f"knows formats up to {known}. It was left untouched. Upgrade Experience Engine."
            )

    def _back_up(self, connection: sql.Connection, version: int) -> None:
        if self.shared:
            with exclusive(connection, VERSIONS_TABLE):
                copy = f"CREATE TABLE IF NOT EXISTS {_BACKUP_TABLE}{version:d} AS TABLE records"
                connection.exec_driver_sql(copy)
        elif self.backups:
            self.backups.mkdir(mode=0o700, exist_ok=True)
            partial = self.backups / "partial"
            partial.unlink(missing_ok=True)
            partial.touch(mode=0o600)
            connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
            connection.commit()
            partial.replace(self.backups / f"format-{version}.db")


def open_database(home: Home, settings: Settings) -> Database:
    home.prepare()
    if settings.database_url:
        database = _postgres(settings.database_url, home)
    else:
        if not home.database.exists():
            home.database.touch(mode=0o600)  # SQLite gives its journal the same mode
        database = Database(_sqlite(str(home.database)), str(home.database), home.backups)
    try:
        if database.shared:
            _create_schema(database, _schema_of(home))
        database.migrate()
        database.scrub_if_owed()
    except BaseException:
        database.close()
        raise
    return database


def scratch_database() -> Database:
    """One that lives in memory and is gone when closed."""
    database = Database(_sqlite(":memory:"), "memory")
    database.migrate()
    return database


def _sqlite(file: str) -> sql.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(file, check_same_thread=False)
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA temp_store=MEMORY")
        return connection

    # One connection, which threads take in turn: a checkpoint then never has to wait for a reader.
    return sql.create_engine(
        "sqlite://",
        creator=connect,
        poolclass=sql.QueuePool,
        pool_size=1,
        max_overflow=0,
        hide_parameters=True,
    )


def _postgres(address: str, home: Home) -> Database:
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
    try:
        engine = sql.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={**_IMPATIENT, "options": f'-csearch_path="{_schema_of(home)}" {_TIME_LIMITS}'},
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise StoreError(explain_missing("`database_url`", "postgres")) from None
    name = url.set(query={}).render_as_string(hide_password=True)
    # By the database's name, so that what was meant for one team never goes to another.
    return Database(engine, name, spool=home.folder / f"unsaved-{make_id(name)}")


def _schema_of(home: Home) -> str:
    return f"experience_{home.user}"


def _create_schema(database: Database, schema: str) -> None:
    with database.connect() as connection, exclusive(connection, VERSIONS_TABLE):
        if not sql.inspect(connection).has_schema(schema):  # a member may not be allowed to create one
            connection.execute(CreateSchema(schema))
