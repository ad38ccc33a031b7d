"""Everything that commands print goes through here, so that stored text is never markup or an escape."""

from __future__ import annotations

import io
import json
import re
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.console import Console

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
# Control characters other than tab and newline, the marks that reorder text, and half surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_AGES = (("y", 365 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_NUMBER = re.compile(r"\d{1,7}|\d{1,3}(,\d{3})+")  # eight digits may be an id
_TONES = {
    **dict.fromkeys(("ok", "save", "promote"), "green"),
    **dict.fromkeys(("warn", "ignored", "demote"), "yellow"),
    **dict.fromkeys(("FAIL", "refuted"), "red"),
    **dict.fromkeys(("T0", "abstract", "absorb"), "magenta"),
    **dict.fromkeys(("T1", "assist"), "cyan"),
}
"""By a cell's first word. They are the dashboard's colours."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def clean(text: object) -> str:
    return _UNPRINTABLE.sub("", _ESCAPE_SEQUENCE.sub("", str(text)))


@cache
def console() -> Console:
    """Honours NO_COLOR, and has no colour when piped. Give it only text that has been through `clean`."""
    from rich.console import Console  # doubles the time of `--help` when imported at the top

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Latin-1 terminal has no emoji
    return Console(markup=False, emoji=False, highlight=False)


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def say(text: str = "", style: str = "") -> None:
    """Wraps at a terminal's width, keeping the indent; a pipe gets whole lines."""
    text = clean(text)
    if console().is_terminal and text.startswith(" ") and "\n" not in text:
        from rich.padding import Padding

        indent = len(text) - len(text.lstrip(" "))
        console().print(Padding.indent(text[indent:], indent), style=style)
    else:
        console().print(text, style=style, soft_wrap=not console().is_terminal)


def heading(text: str) -> None:
    say()
    say(text, "bold")


def fields(pairs: Iterable[tuple[str, object]]) -> None:
    """Labels with their values beside them; a pair with no value is left out."""
    rows = [(clean(label), clean(value)) for label, value in pairs if value not in (None, "")]
    if not console().is_terminal:
        width = max((len(label) for label, _ in rows), default=0) + 2
        for label, value in rows:
            click.echo(label.ljust(width) + value.replace("\n", "\n" + " " * width))
        return
    from rich.table import Column, Table

    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    console().print(grid)


def figures(rows: Iterable[tuple[str, int | str, str]]) -> None:
    """Labels, their numbers in a column, and a note on each."""
    cells = [(label, f"{value:,}" if isinstance(value, int) else value, note) for label, value, note in rows]
    if not console().is_terminal:
        width = max(len(number) for _, number, _ in cells)
        fields((label, f"{number:>{width}}  {note}".rstrip()) for label, number, note in cells)
        return
    from rich.table import Column, Table

    numbers = Column(style="bold", justify="right", no_wrap=True)
    grid = Table.grid(Column(no_wrap=True), numbers, Column(style="dim"), padding=(0, 2))
    for row in cells:
        grid.add_row(*map(clean, row))
    console().print(grid)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], lines: int = 0) -> None:
    """The last column takes the width that is left, on at most `lines` lines. A pipe gets whole rows."""
    cells = [[" ".join(clean(cell).split()) for cell in row] for row in (columns, *rows)]
    if not console().is_terminal:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
        return
    from rich.cells import cell_len
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="dim")
    widest, left = max(20, console().width // 4), console().width
    for number, (title, *column) in enumerate(zip(*cells, strict=True), 1):
        counts = all(map(_NUMBER.fullmatch, column))
        if number == len(columns):
            grid.add_column(title, justify="right" if counts else "left", overflow="fold")
        else:
            grid.add_column(title, justify="right" if counts else "left", no_wrap=True, max_width=widest)
            left -= min(max(map(cell_len, (title, *column))), widest) + 2
    for *first, last in cells[1:]:
        if lines:
            last = "\n".join(
                textwrap.wrap(last, max(left, 10), max_lines=lines, placeholder=" …", break_on_hyphens=False)
            )
        grid.add_row(*(Text(cell, _TONES.get(cell.partition(" ")[0], "")) for cell in first), last)
    console().print(grid)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of how much is done, and of how much. It draws only on a terminal."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    errors = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    quiet = not (errors.is_terminal and console().is_terminal)
    with Progress(*columns, console=errors, transient=True, disable=quiet) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ago(at: float) -> str:
    """A time since the epoch as "3d ago"; 0 is "never"."""
    if not at:
        return "never"
    age = time.time() - at
    return next((f"{int(age // length)}{unit} ago" for unit, length in _AGES if age >= length), "just now")
