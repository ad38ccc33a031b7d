"""Opens the SQL database, SQLite or PostgreSQL, and brings its schema up to date."""

from __future__ import annotations

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy.schema import CreateSchema

from experience_engine.core.lessons import make_id
from experience_engine.environment.home import Home
from experience_engine.memory.errors import MigrationError
from experience_engine.memory.migrations import MigrationRegistry, apply_pending, current_version, exclusive
from experience_engine.settings import Settings
from experience_engine.storage import postgres
from experience_engine.storage.errors import StoreError
from experience_engine.storage.schema import MIGRATIONS, SCRUB_OWED, VERSIONS_TABLE, records, state

_TABLES = (records.name, state.name, VERSIONS_TABLE)
_BACKUP_TABLE = "records_backup_"
_BACKUP_TABLE_NAME = re.compile(rf"{_BACKUP_TABLE}\d+")


@dataclass(frozen=True, slots=True)
class Database:
    engine: sql.Engine
    name: str
    """For messages; never holds a password."""
    backups: Path | None = None
    spool: Path | None = None
    """Where changes wait while a server cannot take them."""
    schema: str = ""
    """On PostgreSQL, where this user's tables are."""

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
        with self.transaction() as connection:
            for table in self.backup_tables(connection):
                sql.Table(table, sql.MetaData()).drop(connection)
        self.compact()
        if self.backups and self.backups.exists():
            shutil.rmtree(self.backups)
        with self.transaction() as connection:
            connection.execute(records.delete().where(records.c.kind == SCRUB_OWED))

    def compact(self) -> None:
        """Rewrites the files, so that no free page and no journal holds old text."""
        with self.transaction() as connection:
            tables = [records.name, *self.backup_tables(connection)]
        with self.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            if self.shared:
                for table in tables:  # outside a transaction no schema is set
                    connection.exec_driver_sql(f'VACUUM FULL "{self.schema}"."{table}"')
                return
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StoreError(
                    f"The change is saved, but another program has {self.name} open, so the old text is "
                    "still in it. Close that program, then run `experience stop` and `experience start`."
                )

    def backup_tables(self, connection: sql.Connection) -> list[str]:
        names = sql.inspect(connection).get_table_names()
        return [name for name in names if _BACKUP_TABLE_NAME.fullmatch(name)]

    def backup_files(self) -> list[Path]:
        return sorted(self.backups.glob("*.db")) if self.backups else []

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
            _create_schema(database)
        database.migrate()
        database.scrub_if_owed()
    except BaseException:
        database.close()
        raise
    return database


def open_backup(file: Path) -> Database:
    """Opens one as it is, without upgrading it."""
    return Database(_sqlite(str(file)), str(file))


def scratch_database() -> Database:
    """Makes one that lives in memory and is gone when closed."""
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
    url, schema = postgres.parse_url(address), f"experience_{home.user}"
    name = url.set(query={}).render_as_string(hide_password=True)
    # By the database's name, so that what was meant for one team never goes to another.
    spool = home.folder / f"unsaved-{make_id(name)}"
    return Database(postgres.make_engine(url, schema), name, spool=spool, schema=schema)


def _create_schema(database: Database) -> None:
    with database.connect() as connection, exclusive(connection, VERSIONS_TABLE):
        catalogue = sql.inspect(connection)
        if catalogue.has_table(VERSIONS_TABLE, database.schema):
            return
        if all(catalogue.has_table(table, "public") for table in _TABLES):
            moves = " ".join(
                f'ALTER TABLE public.{table} SET SCHEMA "{database.schema}";' for table in _TABLES
            )
            raise StoreError(
                f"The store at {database.name} is in the schema `public`, where an earlier version behind a "
                f"pooler put every user's records. Nothing was changed. To go on with them, run: {moves}"
            )
        if not catalogue.has_schema(database.schema):  # a member may not be allowed to create one
            connection.execute(CreateSchema(database.schema))
