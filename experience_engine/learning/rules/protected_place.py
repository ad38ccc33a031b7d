"""The agent takes an edit back after the person has named the file or its folder.

Catches an edit in `src/generated` that is undone after "everything under src/generated is hands-off".
Ignores an edit that is undone because the person changed their mind about what it did.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from experience_engine.core.conditions import contains
from experience_engine.core.episodes import Episode
from experience_engine.core.proposals import Proposal
from experience_engine.core.quoting import ticked
from experience_engine.core.triggers import PathTrigger, fits
from experience_engine.core.words import stem, stems
from experience_engine.learning.parts import edits_of
from experience_engine.learning.rules.base import Past
from experience_engine.learning.wishes import may_correct, wish
from experience_engine.learning.wording import user_said

_MADE_ELSEWHERE = re.compile(r"(?i)\b(?:(?:auto-?|re)?generated|vendored|overwritten|lock ?file)\b")
_LONGEST_REASON = 200


def propose(episode: Episode, past: Past) -> Proposal | None:
    said, rewrite = episode.focus.person_words, episode.rewrite
    if rewrite is None or not rewrite.undone or not may_correct(episode):
        return None
    place = _place_in(said, rewrite.path)
    if not place:
        return None
    # Where the person asks for a new file, it is only those that exist that must stay as they are.
    trigger = PathTrigger(place, "change" if contains(said.lower(), "new") else "edit")
    bad = next((part for part in episode.before if part.call and trigger.fires_on(part.call)), None)
    return replace(
        wish(episode, f"Leave {ticked(place)} alone. {user_said(said)}", trigger),
        bad=bad or edits_of(rewrite, episode.at)[0],
    )


def _is_made_elsewhere(said: str) -> bool:
    return len(said) <= _LONGEST_REASON and bool(_MADE_ELSEWHERE.search(said))


def _place_in(said: str, path: str) -> str:
    """The glob or the folder of the path that the person named, or else the file."""
    for named in re.findall(r"[\w.*-]*/[\w.*/-]*|\*\.[\w.]*\w", said):
        if fits(path, place := named.rstrip("./")):
            return str(place)
    folder = posixpath.dirname(path)
    if folder and contains(said.lower(), "new") and stem(posixpath.basename(folder)) in stems(said):
        return folder
    return path if contains(said, path.rpartition("/")[2]) or _is_made_elsewhere(said) else ""
