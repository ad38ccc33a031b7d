import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

from experience_engine.memory import (
    DecryptionError,
    EncryptedMemoryStore,
    LongTermMemory,
    MemoryError,
    SQLiteMemoryStore,
    derive_key,
)
from experience_engine.memory.cipher import Cipher
from tests.memory.helpers import KEY, contents, day, fact, filled


def test_a_key_is_pbkdf2_of_the_password_and_a_salt():
    key, salt = derive_key("pässword")
    assert len(salt) == 16
    assert key == PBKDF2HMAC(SHA256(), 32, salt, 480_000).derive("pässword".encode())
    assert derive_key("pässword", salt) == (key, salt)


@pytest.mark.parametrize("size", [0, 16, 33])
def test_a_key_of_another_size_is_refused(size):
    with pytest.raises(ValueError, match="32 bytes"):
        EncryptedMemoryStore(LongTermMemory(), bytes(size))


async def test_content_is_hex_of_a_fresh_nonce_then_aes_gcm():
    inner = LongTermMemory()
    store = await filled(EncryptedMemoryStore(inner, KEY), fact("secret"), fact("secret"))
    first, second = map(bytes.fromhex, contents(await inner.search()))
    assert AESGCM(KEY).decrypt(first[:12], first[12:], None) == b"secret"
    assert first[:12] != second[:12]
    await inner.add(fact((bytes(12) + AESGCM(KEY).encrypt(bytes(12), b"theirs", None)).hex(), id="1"))
    assert (await store.get("1")).content == "theirs"


async def test_no_file_holds_the_content(tmp_path):
    async with SQLiteMemoryStore(tmp_path / "memory.db") as inner:
        await EncryptedMemoryStore(inner, KEY).add(fact("purple walrus", id="visible-id"))
        saved = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"visible-id" in saved
    assert b"walrus" not in saved


async def test_what_the_key_does_not_open_fails_get_and_does_not_crowd_a_search(caplog):
    inner = await filled(LongTermMemory(), fact("never encrypted", id="plain", created_at=day(3)))
    await EncryptedMemoryStore(inner, bytes(32)).add(fact("theirs", id="other", created_at=day(2)))
    store = await filled(EncryptedMemoryStore(inner, KEY), fact("ours", created_at=day(1)))
    for item_id in ("plain", "other"):
        with pytest.raises(MemoryError, match="the key is wrong"):
            await store.get(item_id)
    assert contents(await store.search(limit=1)) == ["ours"]
    assert "skipped 2 items" in caplog.text


def test_any_change_to_sealed_data_is_detected():
    cipher = Cipher(KEY)
    sealed = cipher.seal(b"text", b"record 1")
    assert cipher.open(sealed, b"record 1") == b"text"
    for at in range(len(sealed)):
        for changed in (sealed[:at], sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]):
            with pytest.raises(DecryptionError):
                cipher.open(changed, b"record 1")
    with pytest.raises(DecryptionError):
        cipher.open(sealed, b"record 2")
