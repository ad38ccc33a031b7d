"""`experience encrypt`, `decrypt` and `unlock`."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from experience_engine.cli.terminal import count, say
from experience_engine.core.errors import ExperienceError
from experience_engine.ipc.connection import Connection
from experience_engine.storage import keys

_SHORTEST_PASSPHRASE = 8


@click.command()
@click.option("--passphrase", is_flag=True, help="Make the key from a passphrase, and use no keyring.")
def encrypt(passphrase: bool) -> None:
    """Encrypt the store, with a new key that is kept in the OS keyring.

    With --passphrase, or if EXPERIENCE_PASSPHRASE is set, the key comes from a passphrase. That is read
    from the variable, else from a prompt or the first line of standard input.
    """
    connection = Connection()
    vault = connection.call("vault")
    if vault["source"]:
        say("The store is already encrypted. To change its key, run `experience decrypt` first.")
        return
    if passphrase or os.environ.get(keys.PASSPHRASE_VARIABLE):
        source = keys.new_passphrase_source()
        key = keys.key_from_passphrase(source, _passphrase(new=True))
    elif vault["shared"]:
        raise ExperienceError(
            "Teammates cannot read your keyring, so a shared store needs `experience encrypt --passphrase`."
        )
    else:
        source, key = keys.new_keyring_key()  # before the store needs it, so that a kill cannot lose it
    say(f"The store is encrypted, with {_lessons(connection.call('encrypt', key=key.hex(), source=source))}.")
    if entry := keys.keyring_entry(source):
        say(f"Its key is {entry} under {keys.KEYRING_SERVICE} in the OS keyring, where the daemon finds it.")
    else:
        say(
            f"When a daemon starts, run `experience unlock`, or start it with {keys.PASSPHRASE_VARIABLE} set."
        )
    if vault["shared"]:
        say("Each teammate must now run `experience unlock`.")
        if (own := connection.home.database).exists():
            say(
                f"{own}, your store from before you joined the team, is not part of this. Delete it, or "
                "unset `database_url` for a moment and encrypt it too.",
                "yellow",
            )
    say(f"Without the {'key' if entry else 'passphrase'}, nobody can recover the store.", "yellow")


@click.command()
def decrypt() -> None:
    """Remove the store's encryption. This needs its key or passphrase, as `unlock` does."""
    connection = Connection()
    vault = connection.call("vault")
    if not vault["source"]:
        say("The store is not encrypted.")
        return
    say(f"The store is decrypted, with {_lessons(connection.call('decrypt', key=_key(vault['source'])))}.")
    if entry := keys.keyring_entry(vault["source"]):
        say(f"The key {entry} stays in the OS keyring, for any encrypted copy that you have made.")
    if vault["shared"]:
        say("Each teammate must now run `experience unlock`.")


@click.command()
def unlock() -> None:
    """Give the daemon the store's key, from the OS keyring or from the passphrase.

    The passphrase is read from EXPERIENCE_PASSPHRASE, else from a prompt or the first line of standard input.
    """
    connection = Connection()
    source = connection.call("vault")["source"]
    opened = connection.call("unlock", key=source and _key(source))
    say(f"The store is unlocked, with {_lessons(opened)}." if source else "The store is not encrypted.")


def _key(source: str) -> str:
    if keys.keyring_entry(source):
        return keys.key_from_keyring(source).hex()
    return keys.key_from_passphrase(source, _passphrase()).hex()


def _passphrase(*, new: bool = False) -> str:
    """Never an argument, which other users and the shell's history would see."""
    if not (given := os.environ.get(keys.PASSPHRASE_VARIABLE, "")):
        if sys.stdin.isatty():
            given = click.prompt("Passphrase", hide_input=True, confirmation_prompt=new, err=True)
        else:
            given = sys.stdin.buffer.readline().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    if not given:
        raise ExperienceError(
            f"No passphrase was given. Run this in a terminal, pipe it in, or set {keys.PASSPHRASE_VARIABLE}."
        )
    if new and len(given) < _SHORTEST_PASSPHRASE:
        raise ExperienceError(
            f"That passphrase is too short. Use at least {_SHORTEST_PASSPHRASE} characters."
        )
    return given


def _lessons(reply: dict[str, Any]) -> str:
    return count(reply["lessons"], "lesson")
