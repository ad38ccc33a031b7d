"""A real PostgreSQL server on loopback. Import the `postgres` fixture into a test module to use it."""

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.isolation import free_port, missing


def _programs():
    """The folder of the newest server installed: Debian's, else one on the PATH that the tests began with."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    found = max(debian, key=lambda path: float(path.parts[-3]), default=None) or shutil.which("initdb")
    return Path(found).resolve().parent if found else None


_PROGRAMS = _programs()


class Postgres:
    """Keeps its data and its port across `stop()` and `start()`. `close()`, or leaving `with`, erases it."""

    def __init__(self):
        if _PROGRAMS is None:
            missing("PostgreSQL")
        self.port = free_port()
        self.running = False
        self._password = secrets.token_hex(8)
        # Not under pytest's temporary folder, which only its owner may enter.
        self._folder = Path(tempfile.mkdtemp(prefix="experience-postgres-", dir="/tmp"))
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)

    def start(self):
        """Returns once the server accepts connections."""
        if self.running:
            return
        if not (self._folder / "data").exists():
            self._create()
        self._run("pg_ctl", "start", "--wait", "--log=log")
        self.running = True

    def stop(self, *, crash=False):
        """Cuts off its clients. After a `crash`, the next start has to recover from the journal."""
        if self.running:
            self._run("pg_ctl", "stop", "--wait", f"--mode={'immediate' if crash else 'fast'}")
            self.running = False

    def new_database(self):
        """The URL of a new, empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def close(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    def _url(self, database):
        return f"postgresql://tester:{self._password}@127.0.0.1:{self.port}/{database}"

    def _create(self):
        password = self._folder / "password"
        password.write_text(self._password)
        password.chmod(0o644)  # The folder is private, and may belong to the server's account.
        login = ["--username=tester", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        with (self._folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n"
                "fsync = off\nshared_buffers = 16MB\n"
            )

    def _run(self, program, *arguments):
        done = subprocess.run(
            [_PROGRAMS / program, *arguments],
            cwd=self._folder,
            env={"PATH": "/usr/bin:/bin", "LC_ALL": "C", "PGDATA": str(self._folder / "data")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self._account,
        )
        if done.returncode:
            log = self._folder / "log"
            raise RuntimeError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")


@pytest.fixture(scope="session")
def postgres():
    """A running server. A test that stops it must start it again, or use `with Postgres()` of its own."""
    with Postgres() as server:
        yield server
