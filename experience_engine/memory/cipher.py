"""AES-256-GCM, and keys made from passphrases."""

from __future__ import annotations

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, AESSIV

from experience_engine.memory.errors import DecryptionError

KEY_BYTES = 32
SALT_BYTES = 16
NONCE_BYTES = 12
PBKDF2_ROUNDS = 480_000
_FAILED = "Decryption failed: the key is wrong, or the data was changed."


def derive_key(password: str, salt: bytes | None = None) -> tuple[bytes, bytes]:
    """Returns a key and its salt. Keep the salt: the same password gives the same key only with it."""
    if salt is None:
        salt = os.urandom(SALT_BYTES)
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt, PBKDF2_ROUNDS, KEY_BYTES), salt


class Cipher:
    """Seals bytes as nonce, ciphertext and tag.

    `associated` is authenticated but not stored. Pass a record's identity, and its sealed body
    cannot be moved to another record.
    """

    def __init__(self, key: bytes) -> None:
        if len(key) != KEY_BYTES:
            raise ValueError(f"The key must be {KEY_BYTES} bytes, not {len(key)}. derive_key() makes one.")
        self._aes = AESGCM(key)
        self._names = AESSIV(hashlib.blake2b(key=key, person=b"names").digest())

    def seal(self, plain: bytes, associated: bytes = b"") -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, plain, associated)

    def open(self, sealed: bytes, associated: bytes = b"") -> bytes:
        try:
            return self._aes.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], associated)
        except (InvalidTag, ValueError) as error:
            raise DecryptionError(_FAILED) from error

    def seal_name(self, name: str) -> str:
        """Encrypts a name with AES-SIV, so that it always gives the same text and can still be looked up."""
        return self._names.encrypt(f":{name}".encode(), None).hex()  # it refuses an empty input

    def open_name(self, sealed: str) -> str:
        try:
            return self._names.decrypt(bytes.fromhex(sealed), None)[1:].decode()
        except (InvalidTag, ValueError) as error:
            raise DecryptionError(_FAILED) from error
