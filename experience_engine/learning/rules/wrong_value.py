"""The same command worked once one value was changed, and the error had named the old one.

Catches `git rebase origin/master` failing with "invalid upstream 'origin/master'", then `origin/main`.
Ignores a changed hash, number of an issue or scratch file, which will not be used again.
"""

from __future__ import annotations

import re
from dataclasses import replace

from experience_engine.core.conditions import contains
from experience_engine.core.failures import Cause
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.learning.differences import targets_of
from experience_engine.learning.failed_calls import LOOP, FailedCall
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wording import command_name

_PIECE = re.compile(r"[\w.-]+")
_PASSING = re.compile(r"^/(?:tmp|var|private)/|\$|\b[0-9a-f]{7,}\b|/\d+(?:/|$)")
_MOST_PIECES = 2


def propose(failed: FailedCall, past: Past) -> Proposal | None:
    change = failed.change
    if change is None or not change.same_job or change.bad.runs_own_code:
        return None
    if len(change.old_values) != 1 or failed.failure.cause in (Cause.CHECK, Cause.MISSING_PATH):
        return None
    value = change.old_values[0]
    if value.isdigit() and value in targets_of(change.bad):
        return None
    lost = [piece for piece in _PIECE.findall(value) if not contains(change.good.text, piece)]
    named = [piece for piece in lost if len(piece) > 2 and contains(failed.failure.line, piece)]
    is_insisted_on = failed.tries >= LOOP and len(lost) == 1
    if _PASSING.search(value) or not (named or is_insisted_on):
        return None
    piece = (named or lost)[0]
    condition = f"text:{piece}" if " " in value or "(" in value else piece
    is_clear = len(lost) <= _MOST_PIECES and len(change.added) + len(change.dropped) <= 1
    return failed.proposal(
        f"{command_name(change.base)} fails here with {ticked(piece)}.",
        replace(change.base, having=(condition,)),
        doubt="" if is_clear else "several things changed at once",
    )
