"""A keyring for tests: a folder in the throw-away home. A `keyring-locked` file there makes it refuse."""

from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class FileKeyring(KeyringBackend):
    priority = 1

    def get_password(self, service, username):
        file = self._file(service, username)
        return file.read_text() if file.exists() else None

    def set_password(self, service, username, password):
        self._file(service, username).write_text(password)

    def _file(self, service, username):
        if (Path.home() / "keyring-locked").exists():
            raise KeyringLocked
        return Path.home() / "keyring" / f"{service}.{username}"
