"""Operations that encrypt, decrypt and unlock the store. Keys come in hexadecimal, and are never written."""

from __future__ import annotations

from contextlib import closing
from typing import Annotated

from pydantic import Field

from experience_engine.core.errors import ExperienceError
from experience_engine.memory.cipher import KEY_BYTES, Cipher
from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon
from experience_engine.storage.database import open_database
from experience_engine.storage.store import key_source

Key = Annotated[str, Field(pattern=f"^[0-9a-f]{{{2 * KEY_BYTES}}}$")]


def vault(daemon: Daemon) -> object:
    """Says where the key comes from, which a locked store tells too."""
    with daemon.lock:
        if daemon.is_open:
            source = key_source(daemon.engine.store.database)
        else:
            with closing(open_database(daemon.home, daemon.settings)) as database:
                source = key_source(database)
    return {"source": source, "shared": bool(daemon.settings.database_url)}


def encrypt(daemon: Daemon, key: Key, source: str) -> object:
    with daemon.lock:
        daemon.open()
        if daemon.engine.store.encrypted:
            raise ExperienceError("The store is already encrypted. Run `experience decrypt` first.")
        _empty_logs(daemon)
        daemon.engine.store.reseal(_cipher(key), source)
    return {"lessons": len(daemon.engine.lessons)}


def decrypt(daemon: Daemon, key: Key) -> object:
    with daemon.lock:
        unlock(daemon, key)
        daemon.engine.store.reseal(None, None)
    return {"lessons": len(daemon.engine.lessons)}


def unlock(daemon: Daemon, key: Key | None = None) -> object:
    """Opens the store with a key. With none, it follows a teammate who has decrypted the store."""
    cipher = _cipher(key) if key else None
    with daemon.lock:
        daemon.open(cipher)
        daemon.engine.store.use_key(cipher)
        daemon.save()
    return {"lessons": len(daemon.engine.lessons)}


def _cipher(key: str) -> Cipher:
    return Cipher(bytes.fromhex(key))


def _empty_logs(daemon: Daemon) -> None:
    """Empties the logs, in which an error from a user's own strategy may have quoted a lesson."""
    for file in daemon.home.folder.glob(f"{daemon.home.log_file.name}*"):
        file.write_bytes(b"")


routes = operations(vault, encrypt, decrypt, unlock)
