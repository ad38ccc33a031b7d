"""A file for the changes that a server could not take, so that they outlive the daemon."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from experience_engine.memory.cipher import Cipher
from experience_engine.memory.errors import DecryptionError
from experience_engine.storage.errors import StoreError

Changes = dict[str, dict[str, tuple[bytes | None, bytes | None]]]
"""By kind and id: the body as it was last saved, and as it is now."""

_PLAIN, _SEALED = b"P", b"S"
_CODEC = TypeAdapter(Changes, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def read_spool(file: Path | None, cipher: Cipher | None) -> Changes:
    if file is None or not file.exists():
        return {}
    data = file.read_bytes()
    try:
        return _CODEC.validate_json(cipher.open(data[1:]) if cipher and data[:1] == _SEALED else data[1:])
    except (DecryptionError, ValidationError):
        raise StoreError(
            f"{file} holds changes that were never saved, but it is damaged or was encrypted with an "
            "earlier key. Move it away; what came from transcripts is then learned again."
        ) from None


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
