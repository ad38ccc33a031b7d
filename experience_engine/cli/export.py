"""`experience export`."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from experience_engine.cli.lessons import project_argument
from experience_engine.cli.terminal import clean, count
from experience_engine.core.errors import ExperienceError
from experience_engine.ipc.connection import Connection


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--project", default="", metavar="NAME", help="Only what is stored about a project or a folder."
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def export(file: Path, project: str, force: bool) -> None:
    """Write the store as JSON Lines, to FILE or to standard output.

    It holds your commands and evidence, and is never encrypted. Only you can read the file.
    """
    piped = str(file) in ("-", "/dev/stdout")
    if not piped and file.exists() and not (force and file.is_file()):
        raise ExperienceError(f"{file} exists. Give another name, or --force to replace a file.")
    if not piped and not file.parent.is_dir():
        raise ExperienceError(f"The folder {file.parent} does not exist. Create it, or give another.")
    lines = Connection().call("export", project=project_argument(project))
    data = "".join(f"{line}\n" for line in lines).encode()
    if piped:
        with suppress(OSError):  # a shell's `>` makes a file that anybody can read
            if stat.S_ISREG(os.fstat(1).st_mode):
                os.fchmod(1, 0o600)
        sys.stdout.buffer.write(data)
        return
    _write_whole(file.resolve(), data)
    click.echo(f"Wrote {count(len(lines) - 1, 'record')} to {clean(file)}. It is not encrypted.", err=True)


def _write_whole(file: Path, data: bytes) -> None:
    """Replaces the file in one step, so that a failure leaves the earlier export as it was."""
    descriptor, draft = tempfile.mkstemp(prefix=f".{file.name}.", dir=file.parent)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
