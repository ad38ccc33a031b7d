from pathlib import Path

import pytest


@pytest.fixture
def keyring(xp):
    """The folder of the product's keyring. The daemon ignores PYTHONPATH, so a settings file names it."""
    home = Path(xp.env["HOME"])
    settings = home / ".config" / "python_keyring" / "keyringrc.cfg"
    settings.parent.mkdir(parents=True)
    settings.write_text(
        f"[backend]\ndefault-keyring=file_keyring.FileKeyring\nkeyring-path={Path(__file__).parent}\n"
    )
    del xp.env["PYTHON_KEYRING_BACKEND"]
    (home / "keyring").mkdir()
    return home / "keyring"
