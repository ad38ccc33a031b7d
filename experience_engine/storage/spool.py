"""A file for the changes that a server could not take, so that they outlive the daemon."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from experience_engine.memory.cipher import Cipher
from experience_engine.memory.errors import DecryptionError
from experience_engine.storage.errors import StoreError
from experience_engine.storage.redaction import VECTORS, redact_body

Change = tuple[bytes | None, bytes | None]
"""A record's body as it was last saved, and as it is now."""
Changes = dict[str, dict[str, Change]]
"""By kind and id."""

_PLAIN, _SEALED = b"p", b"s"
"""The first byte. Release 1, whose redaction knew fewer secrets, wrote it as a capital."""
_CODEC = TypeAdapter(Changes, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def read_spool(file: Path | None, cipher: Cipher | None) -> Changes:
    if file is None or not file.exists():
        return {}
    data = file.read_bytes()
    try:
        is_sealed = data[:1].lower() == _SEALED
        changes = _CODEC.validate_json(cipher.open(data[1:]) if cipher and is_sealed else data[1:])
    except (DecryptionError, ValidationError):
        raise StoreError(
            f"{file} holds changes that were never saved, but it is damaged or was encrypted with an "
            "earlier key. Move it away; what came from transcripts is then learned again."
        ) from None
    if data[:1].isupper():
        changes = {kind: _redacted(bodies) for kind, bodies in changes.items() if kind != VECTORS}
        write_spool(file, cipher, changes)
    return changes


def write_spool(file: Path, cipher: Cipher | None, changes: Changes) -> None:
    draft = file.with_suffix(".draft")
    if not any(changes.values()):
        draft.unlink(missing_ok=True)
        file.unlink(missing_ok=True)
        return
    data = _CODEC.dump_json(changes)
    draft.touch(mode=0o600)
    with draft.open("wb") as stream:
        stream.write(_SEALED + cipher.seal(data) if cipher else _PLAIN + data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def _redacted(changes: dict[str, Change]) -> dict[str, Change]:
    return {id: (old and redact_body(old), new and redact_body(new)) for id, (old, new) in changes.items()}
