"""Triggers for a command that worked once one of its arguments was changed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from experience_engine.core.conditions import contains
from experience_engine.core.shell import is_flag
from experience_engine.core.triggers import CommandTrigger

WORD = re.compile(r"[A-Za-z_]{3,}")
_SEPARATORS = ":/@=,"


def changed_argument(
    gone: list[str], new: list[str], reason: str, base: CommandTrigger, *, flag_added: bool
) -> Iterator[CommandTrigger]:
    old = gone[0]
    suffix = posixpath.splitext(old)[1]
    if " " in old or "(" in old:
        yield from _changed_text(old, new[0], reason, base) if len(gone) == len(new) == 1 else ()
    elif suffix and new and is_widened(gone, new):
        yield replace(base, having=(f"*{suffix}",))  # it wants the folder, not a file in it
    elif flag_added and suffix and len(gone) == 1 and "/" in posixpath.normpath(old):
        # A file was given where a flag now does the job.
        yield replace(base, having=(f"first:{posixpath.dirname(old)}/*",))
        yield replace(base, having=(posixpath.normpath(old),))
    elif new and (parameter := re.fullmatch(rf"{re.escape(old)}[?&,;](\w+=).*", new[0])):
        yield replace(base, having=(f"{old.partition('/')[0]}*",), without=(f"*{parameter[1]}*",))
    elif len(gone) == 1 and not new and old.isalpha() and f" {old} " in reason:
        yield replace(base, having=(f"any:{old}",))
    elif len(gone) == len(new) == 1 and new[0].startswith(f"{old}/"):
        yield replace(base, having=(f"any:{old}|./{old}",))
    elif len(gone) == len(new) == 1 and (mark := _changed_part(old, new[0], reason)):
        # A number that the error repeats, such as a port, is wrong whatever the subcommand.
        yield replace(base, having=(mark,), subcommand=() if mark.isdigit() else base.subcommand)
    elif flag_added and len(gone) == 1 and "/" in (path := posixpath.normpath(old)):
        yield replace(base, having=(path,), without=(f"*{path}/*",))
    elif flag_added and len(gone) == len(new) == 1 and len(posixpath.commonprefix([old, new[0]])) > 5:
        yield replace(base, having=(f"any:{old}",))


def is_widened(gone: list[str], new: list[str]) -> bool:
    """Whether each path gave way to a folder that holds it."""
    folders = [posixpath.normpath(it) for it in new]
    paths = map(posixpath.normpath, gone)
    return all(any(it == "." or path.startswith(f"{it}/") for it in folders) for path in paths)


def _changed_text(old: str, new: str, reason: str, base: CommandTrigger) -> Iterator[CommandTrigger]:
    """For a script or a query. The reason must name the word that came, went or was respelled."""
    lost, gained = (
        [word.lower() for word in WORD.findall(one) if word not in other and contains(reason, word)]
        for one, other in ((old, new), (new, old))
    )
    shared = len(posixpath.commonprefix([old, new]))
    named = [it for it in re.findall(r"\w+\.\w+", old) if contains(reason, it)]
    if lost:
        yield replace(base, having=(f"text:{lost[0]}",))
    elif gained and (subject := named or re.findall(r"[\w.]+(?=\()", old)):
        needed = max(gained, key=len)
        yield replace(base, having=(f"text:{subject[0].lower()}",), without=(f"text:{needed}",))
    elif (
        (word := WORD.match(old, shared))
        and contains(reason, word[0])
        and new[shared + 1 :].startswith(word[0])
    ):
        spelled = new[shared] + word[0]
        yield replace(base, having=(f"text:{word[0].lower()}",), without=(f"text:{spelled.lower()}",))


def _changed_part(old: str, new: str, reason: str) -> str:
    shared = len(posixpath.commonprefix([old, new]))
    tail = len(posixpath.commonprefix([old[::-1], new[::-1]]))
    start = max(old.rfind(sign, 0, shared) for sign in _SEPARATORS) + 1
    if is_flag(old):
        return old
    return old[start:] if contains(reason, old) or (start and tail > 2) else ""
