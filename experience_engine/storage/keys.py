"""Where an encrypted store's key comes from: the OS keyring, or a passphrase.

The store records this as its key's source, `keyring:NAME` or `passphrase:SALT`. Neither is a secret.
"""

from __future__ import annotations

import os
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from experience_engine.memory.cipher import KEY_BYTES, SALT_BYTES, Cipher, derive_key
from experience_engine.storage.errors import LockedError

PASSPHRASE_VARIABLE = "EXPERIENCE_PASSPHRASE"
KEYRING_SERVICE = "experience-engine"
_KEYRING, _PASSPHRASE = "keyring:", "passphrase:"
_PATIENCE = 3.0
"""Seconds that a starting daemon waits for a keyring, which may be asking for its own password."""


def keyring_entry(source: str) -> str:
    """Names the key's entry in the keyring. Empty for a key that comes from a passphrase."""
    return source.removeprefix(_KEYRING) if source.startswith(_KEYRING) else ""


def new_passphrase_source() -> str:
    return _PASSPHRASE + os.urandom(SALT_BYTES).hex()


def key_from_passphrase(source: str, passphrase: str) -> bytes:
    try:
        salt = bytes.fromhex(source.removeprefix(_PASSPHRASE))
    except ValueError:
        raise LockedError("The store's `key_source` is damaged. Restore the store from a copy.") from None
    try:
        # An accented letter is one character on some keyboards, and two on others.
        return derive_key(unicodedata.normalize("NFC", passphrase), salt)[0]
    except UnicodeError:
        raise LockedError("The passphrase is not valid UTF-8. Give it in that encoding.") from None


def new_keyring_key() -> tuple[str, bytes]:
    """Makes a key and returns it with its source. It gets a new name, so no earlier key is overwritten."""
    import keyring

    source, key = f"{_KEYRING}store-{os.urandom(6).hex()}", os.urandom(KEY_BYTES)
    remedy = "Unlock or install one, or run `experience encrypt --passphrase`."
    with _using_keyring("No OS keyring took the key", remedy):
        keyring.set_password(KEYRING_SERVICE, keyring_entry(source), key.hex())
        kept = keyring.get_password(KEYRING_SERVICE, keyring_entry(source))
    if kept != key.hex():  # a keyring that is turned off accepts everything, and keeps nothing
        raise LockedError(f"The OS keyring did not keep the key. {remedy}")
    return source, key


def key_from_keyring(source: str) -> bytes:
    import keyring

    name, remedy = keyring_entry(source), "Unlock the keyring, then run `experience unlock`."
    with _using_keyring("The store is encrypted, and its key cannot be read from the OS keyring", remedy):
        key = bytes.fromhex(keyring.get_password(KEYRING_SERVICE, name) or "")
    if len(key) != KEY_BYTES:
        raise LockedError(
            f"The store is encrypted, and the OS keyring has no key {name} for the service "
            f"{KEYRING_SERVICE}. Put that entry back, then run `experience unlock`."
        )
    return key


class Keys:
    """Finds a key with nobody at a terminal. It looks once, or a keyring's dialog would keep coming back."""

    def __init__(self, passphrase: str) -> None:
        self._passphrase = passphrase
        self._found: dict[str, Cipher | str] = {}
        """By source: the cipher, or why there is none."""

    def cipher_for(self, source: str | None) -> Cipher | None:
        if source is None:
            return None
        if source not in self._found:
            self._found[source] = (
                "The store is encrypted, and its key has not come yet. "
                "Answer the keyring's dialog, or run `experience unlock`."
            )
            search = threading.Thread(target=self._look, args=(source,), name="keys", daemon=True)
            search.start()
            search.join(_PATIENCE if keyring_entry(source) else None)
        if isinstance(found := self._found[source], str):
            raise LockedError(found)
        return found

    def _look(self, source: str) -> None:
        try:
            if keyring_entry(source):
                self._found[source] = Cipher(key_from_keyring(source))
            elif self._passphrase:
                self._found[source] = Cipher(key_from_passphrase(source, self._passphrase))
            else:
                self._found[source] = (
                    "The store is encrypted, and needs its passphrase. Run `experience unlock`."
                )
        except LockedError as error:
            self._found[source] = str(error)


@contextmanager
def _using_keyring(failure: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each backend raises its own, and their text could quote the key
        raise LockedError(f"{failure} ({type(error).__name__}). {remedy}") from None
