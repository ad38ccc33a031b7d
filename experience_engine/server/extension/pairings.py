"""The browsers that are paired with the daemon, and the one-time codes that pair them."""

from __future__ import annotations

import hashlib
import hmac
import secrets
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.server.daemon import Daemon

CODE_SECONDS = 600
_CODE_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # none that is mistaken for another
_CODE_LENGTH = 12  # 60 bits, so guesses need no limit


@dataclass(frozen=True, slots=True)
class Pairing:
    id: str
    name: str
    paired_at: float
    digest: str
    """The SHA-256 of its token. Only the browser keeps the token itself."""

    def proof(self, port: int, challenge: str) -> str:
        """Shows the browser that this is its daemon. The port keeps another program from relaying it."""
        return hmac.new(bytes.fromhex(self.digest), f"{port} {challenge}".encode(), "sha256").hexdigest()


@dataclass(frozen=True, slots=True)
class Invitation:
    expires_at: float
    project: str
    """Where the code was asked for. The extension starts with this project chosen."""


_FILE_FORMAT = TypeAdapter(list[Pairing])


class Pairings:
    """Pairings are kept in a file of this machine, never in a store that a team may share."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._invitations: dict[str, Invitation] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Pairing]:
        try:
            return _FILE_FORMAT.validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return []
        except ValidationError:
            raise ExperienceError(f"{self._file} is damaged. Delete it, and pair again.") from None

    def new_code(self, project: str, now: float) -> str:
        """Makes a code, which replaces any earlier one."""
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        self._invitations = {code: Invitation(expires_at=now + CODE_SECONDS, project=project)}
        return code

    def redeem(self, code: str, now: float) -> Invitation:
        invitation = self._invitations.pop(code, None)
        if invitation is None or invitation.expires_at <= now:
            raise ExperienceError(
                "That code is wrong, used or expired. Run `experience extension` for a new one."
            )
        return invitation

    def add(self, name: str, now: float) -> tuple[Pairing, str]:
        """Pairs a browser, and returns its token too."""
        token = secrets.token_urlsafe(32)
        pairing = Pairing(id=secrets.token_hex(4), name=name, paired_at=now, digest=_digest(token))
        with self._lock:
            self._save([*self.all(), pairing])
        return pairing, token

    def with_id(self, id: str) -> Pairing | None:
        return next((pairing for pairing in self.all() if pairing.id == id), None)

    def with_token(self, token: str) -> Pairing | None:
        digest = _digest(token)
        return next((pairing for pairing in self.all() if hmac.compare_digest(pairing.digest, digest)), None)

    def revoke(self, id: str) -> list[Pairing]:
        """Removes one pairing, or with `all` every one, and returns what was removed."""
        with self._lock:
            known = self.all()
            revoked = [pairing for pairing in known if id in (pairing.id, "all")]
            if not revoked and id != "all":
                raise NotFoundError(f"No browser has the id {id!r}. `experience extension` lists them.")
            self._save([pairing for pairing in known if pairing not in revoked])
        return revoked

    def _save(self, pairings: list[Pairing]) -> None:
        temporary = self._file.with_suffix(".new")
        temporary.touch(mode=0o600)
        temporary.write_bytes(_FILE_FORMAT.dump_json(pairings))
        temporary.replace(self._file)


@cache
def pairings_of(daemon: Daemon) -> Pairings:
    return Pairings(daemon.home.folder / "browsers.json")


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
