"""Where our files are. Every command imports this, so it stays light."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from experience_engine.core.errors import ExperienceError

_APP = "experience-engine"
_USER_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,47}")
_LONGEST_SOCKET_PATH = 100  # the kernel's limit is 104 bytes on macOS and 108 on Linux


@dataclass(frozen=True, slots=True)
class Home:
    config_folder: Path
    data_folder: Path
    """Shared by every `EXP_USER`."""
    cache_folder: Path
    user: str = "default"

    @property
    def config_file(self) -> Path:
        return self.config_folder / "config.toml"

    @property
    def folder(self) -> Path:
        """Everything that belongs to this `EXP_USER` alone."""
        return self.data_folder / "users" / self.user

    @property
    def database(self) -> Path:
        return self.folder / "store.db"

    @property
    def backups(self) -> Path:
        return self.folder / "backups"

    @property
    def settings_backups(self) -> Path:
        """Of the agents' own settings. Apart from the store's, which a purge or an encryption erases."""
        return self.folder / "settings-backups"

    @property
    def token_file(self) -> Path:
        return self.folder / "token"

    @property
    def log_file(self) -> Path:
        return self.folder / "daemon.log"

    @property
    def lock_file(self) -> Path:
        return self.folder / "daemon.lock"

    @property
    def paused_file(self) -> Path:
        return self.folder / "paused"

    @property
    def hook_file(self) -> Path:
        return self.folder / "experience-hook"

    @property
    def start_file(self) -> Path:
        """The hook looks for it beside itself."""
        return self.folder / "start"

    @property
    def socket(self) -> Path:
        usual = self.folder / "run" / "daemon.sock"
        if len(os.fsencode(usual)) <= _LONGEST_SOCKET_PATH:
            return usual
        # Not TMPDIR: it differs between a terminal, an agent's sandbox and a login service.
        name = hashlib.blake2b(os.fsencode(usual), digest_size=8).hexdigest()
        return Path("/tmp", f"{_APP}-{os.getuid()}-{name}", usual.name)

    @property
    def stopped_file(self) -> Path:
        """While this exists, hooks do not bring the daemon back."""
        return self.socket.with_name("stopped")

    def token(self) -> str:
        """Returns the REST API's bearer token, made on first use."""
        if not self.token_file.exists():
            self.prepare()
            draft = self.folder / f".token.{os.getpid()}"
            draft.touch(mode=0o600)
            draft.write_text(os.urandom(32).hex())
            with suppress(FileExistsError):  # unlike a rename, a link never replaces another process's token
                os.link(draft, self.token_file)
            draft.unlink()
        if not (token := self.token_file.read_text("utf-8-sig").strip()):
            raise ExperienceError(f"{self.token_file} is empty. Delete it, and a new token is made.")
        return token

    def prepare(self) -> None:
        """Makes the private folders, and refuses one that somebody else made first."""
        for folder in (self.folder, self.socket.parent):
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                owner = folder.lstat().st_uid
            except OSError as error:
                raise ExperienceError(
                    f"Cannot create {folder}: {error.strerror}. Set EXPERIENCE_HOME to a writable folder."
                ) from error
            if owner != os.getuid():
                raise ExperienceError(
                    f"{folder} belongs to another user. Set EXPERIENCE_HOME to your own folder."
                )


def find_home(env: Mapping[str, str] = os.environ) -> Home:
    user = env.get("EXP_USER") or "default"
    if not _USER_NAME.fullmatch(user):
        raise ExperienceError(
            f"EXP_USER is {user!r}, which cannot name a store. Use up to 48 letters, digits and _ . @ -"
        )
    if chosen := env.get("EXPERIENCE_HOME"):
        root = Path(chosen).expanduser().absolute()
        return Home(root, root, root / "cache", user)
    from platformdirs import PlatformDirs

    platform = PlatformDirs(_APP)
    return Home(platform.user_config_path, platform.user_data_path, platform.user_cache_path, user)
