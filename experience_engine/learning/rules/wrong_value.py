"""The same command worked once one value was changed, and the error had named the old one.

Catches `git rebase origin/master` failing with "invalid upstream 'origin/master'", then `origin/main`.
Ignores a changed hash, number of an issue or scratch file, which will not be used again.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core import programs
from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.learning.differences import Difference, targets_of
from experience_engine.learning.failed_calls import LOOP, FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name

_PIECE = re.compile(r"[\w.-]+")
_PASSING = re.compile(r"^/(?:tmp|var|private)/|\$|\b[0-9a-f]{7,}\b|/\d+(?:/|$)")
_INPUT = re.compile(r"[ (]|\.[a-z]+$")
"""A script, a pattern or a file: what one use works on, as opposed to a setting of the project."""
_MOST_PIECES = 2
_MOST_READ = 300
"""Further down, a long output repeats its arguments without blaming them."""


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.rerun
    value = _changed_value(change) if change else ""
    if not (change and value) or failed.failure.cause in (Cause.CHECK, Cause.MISSING_PATH):
        return None
    said = " ".join(part.person_words for part in failed.episode.after)
    lost, named = _lost_pieces(value, change.good.text, failed.reason[:_MOST_READ] + said)
    # What was tried again and again, and was all that changed, is to blame even if the error is silent.
    if not named and (failed.tries < LOOP or len(lost) != 1):
        return None
    piece = (named or lost)[0]
    condition = f"text:{piece}" if re.search("[ (]", value) else piece
    narrow = replace(change.base, having=(condition,))
    return failed.proposal(
        f"{command_name(change.base)} fails here with {ticked(piece)}.",
        *([replace(narrow, subcommand=())] if _is_setting(change, value) else []),
        narrow,
        doubt=_doubt(change, value, lost),
    )


def _doubt(change: Difference, value: str, lost: list[str]) -> str:
    if len(lost) > _MOST_PIECES or len(change.added) + len(change.dropped) > 1:
        return "several things changed at once"
    is_tool = change.bad.program in programs.READERS | programs.INTERPRETERS
    is_input = _INPUT.search(value) or (is_tool and value in targets_of(change.bad))
    return "the value may have been wrong for that one use" if is_input else ""


def _is_setting(change: Difference, value: str) -> bool:
    """Whether it is a flag's value, which is as wrong with any other subcommand."""
    return bool(change.bad.subcommand) and value not in targets_of(change.bad) and " " not in value


def _changed_value(change: Difference) -> str:
    """The one value that was changed, if it is of a kind that will be used again."""
    value = change.old_values[0] if len(change.old_values) == 1 else ""
    is_passing = _PASSING.search(value) or (value.isdigit() and value in targets_of(change.bad))
    return "" if is_passing else value


def _lost_pieces(value: str, fix: str, error: str) -> tuple[list[str], list[str]]:
    """The pieces of the value that the fix lacks, and those of them that the error names."""
    lost = [piece for piece in _PIECE.findall(value) if not contains(fix, piece)]
    return lost, [piece for piece in lost if len(piece) > 2 and contains(error, piece)]
