"""`experience learn`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from experience_engine.cli.histories import transcripts
from experience_engine.cli.terminal import count, json_option, print_json, progress, say, table
from experience_engine.connection import Connection
from experience_engine.core.errors import ExperienceError
from experience_engine.hosts import started_at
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
        transcripts(paths, load_settings(connection.home.config_file)), key=lambda it: (started_at(it), it)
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
        table(titles, ((host, *(f"{number:,}" for number in it.values())) for host, it in hosts.items()))
        say(f"{count(lessons, 'new lesson')}." + " `experience list` shows those that speak." * bool(lessons))
    if troubles:
        raise ExperienceError("\n".join(("Some transcripts were not read to their end.", *troubles)))


def _portions(files: list[Path]) -> Iterator[tuple[int, list[Path]]]:
    """Yields the files of each request, with the number of those before them."""
    start = size = 0
    for end, path in enumerate(files, start=1):
        with suppress(OSError):  # the daemon reports a file that has gone
            size += path.stat().st_size
        if size >= _BYTES_AT_A_TIME or end == len(files):
            yield start, files[start:end]
            start, size = end, 0
