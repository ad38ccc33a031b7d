"""`experience learn`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from experience_engine.cli.histories import transcripts
from experience_engine.cli.terminal import count, json_option, print_json, progress, say, table
from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import started_at
from experience_engine.ipc.connection import Connection
from experience_engine.settings import load_settings

_BYTES_AT_A_TIME = 24 * 2**20
"""Enough to be worth starting workers for, and little enough for the progress to move."""
_COUNTS = ("calls", "failures", "new", "skipped")


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@json_option
def learn(paths: tuple[Path, ...], as_json: bool) -> None:
    """Learn from transcripts, or folders of them. A second run changes nothing."""
    connection = Connection()
    files = sorted(
        transcripts(paths, load_settings(connection.home.config_file)),
        key=lambda path: (started_at(path), path),
    )
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    sessions: dict[str, set[str]] = defaultdict(set)
    lessons, troubles = 0, []
    with progress("Learning") as show:
        for start, some in _portions(files):
            show(start, len(files))
            found = connection.call("learn", paths=[str(path.absolute()) for path in some])
            lessons += found["lessons"]
            for path, reading in zip(some, found["readings"], strict=True):
                counts[reading["host"]].update({name: reading[name] for name in _COUNTS})
                sessions[reading["host"]].update(reading["sessions"])
                troubles += [f"{path}: {reading['trouble']}"] if reading["trouble"] else []
    hosts = {host: {"sessions": len(sessions[host]), **counts[host]} for host in sorted(counts) if host}
    if as_json:
        print_json({"hosts": hosts, "lessons": lessons})
    else:
        titles = ("Agent", "Sessions", "Calls", "Failed", "New calls", "Broken lines")
        table(
            titles, ((host, *(f"{number:,}" for number in counts.values())) for host, counts in hosts.items())
        )
        say(_outcome(connection, lessons, new_calls=sum(counted["new"] for counted in counts.values())))
    if troubles:
        raise ExperienceError("\n".join(("Some transcripts were not read to their end.", *troubles)))


def _outcome(connection: Connection, new_lessons: int, new_calls: int) -> str:
    """Gives the totals too, because the daemon may have read the transcripts a moment before we asked."""
    active, waiting = (
        connection.call("list", status=one, limit=1)["total"] for one in ("active", "proposed")
    )
    news = f"{count(new_lessons, 'new lesson')}." if new_lessons else "No further lessons."
    if not (new_lessons or new_calls):
        news = "All of these calls had been read already."
    review = f", and {waiting:,} in `experience review`" if waiting else ""
    return f"{news} You have {count(active, 'lesson')} in `experience list`{review}."


def _portions(files: list[Path]) -> Iterator[tuple[int, list[Path]]]:
    """Yields the files of each request, with the number of those before them."""
    start = size = 0
    for end, path in enumerate(files, start=1):
        with suppress(OSError):  # the daemon reports a file that has gone
            size += path.stat().st_size
        if size >= _BYTES_AT_A_TIME or end == len(files):
            yield start, files[start:end]
            start, size = end, 0
