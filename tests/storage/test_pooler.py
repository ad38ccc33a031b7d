"""Behind a real PgBouncer in transaction mode, with its default settings."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sql

from experience_engine.storage.errors import StoreError
from tests.support.isolation import free_port, missing
from tests.support.product import eventually
from tests.support.records import Note, notes_of

_PROGRAM = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled(postgres):
    """The URL of a new database, whose clients all share two sessions."""
    if not _PROGRAM:
        missing("PgBouncer")
    direct, port = sql.make_url(postgres.new_database()), free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)  # it refuses to run as root
        Path(folder, "users").write_text(f'"{direct.username}" "{direct.password}"\n')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )
        account = ["--user", "nobody"] if os.geteuid() == 0 else []
        with subprocess.Popen([_PROGRAM, "--quiet", *account, "pgbouncer.ini"], cwd=folder) as pooler:
            try:
                eventually(lambda: listens(port))
                yield direct.set(port=port).render_as_string(hide_password=False)
            finally:
                pooler.kill()


def ask(url, statement):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(statement)
        return [row[0] for row in cursor] if cursor.description else []


def test_each_user_keeps_to_their_own_schema(open_store, pooled, monkeypatch):
    stores = {}
    for user in ("ann", "Bob.K@shop"):
        monkeypatch.setenv("EXP_USER", user)
        stores[user] = open_store(pooled)
    for number in range(12):  # past the five uses after which the driver would prepare a statement
        for user, store in stores.items():
            with store.alone():
                notes_of(store).put(Note(str(number), text=user))
    for store in stores.values():
        store.scrub()

    schemas = ask(pooled, "SELECT schemaname FROM pg_tables WHERE tablename = 'records'")
    assert sorted(schemas) == ["experience_Bob.K@shop", "experience_ann"]
    assert [note.text for note in notes_of(open_store(pooled))] == ["Bob.K@shop"] * 12
    assert ask(pooled, "SHOW search_path") == ['"$user", public'], "nothing stays set for other clients"


def test_tables_that_release_1_left_in_public_are_named_with_the_way_to_keep_them(open_store, pooled):
    store = open_store(pooled)
    notes_of(store).put(Note("a"))
    store.save()
    for table in ("records", "state", "store_migrations"):
        ask(pooled, f"ALTER TABLE experience_default.{table} SET SCHEMA public")
    with pytest.raises(StoreError, match="schema `public`") as refusal:
        open_store(pooled)
    ask(pooled, str(refusal.value).partition("run: ")[2])
    assert notes_of(open_store(pooled)).get("a")
