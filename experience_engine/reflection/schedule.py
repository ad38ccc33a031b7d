"""Decides when what waits is worth a request that nobody has asked for."""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.events import HOUR
from experience_engine.reflection.batches import is_routine
from experience_engine.reflection.reflector import Waiting

_ENOUGH_EPISODES = 40
_QUIET = HOUR / 6
"""After this long without a new part, an episode is taken to be over."""
_LONGEST_WAIT = HOUR / 2


def settled(waiting: Waiting, now: float) -> Waiting:
    """Leaves out the episodes that are still going on, since each is sent only once."""
    over = [one for one in waiting.episodes if not one.is_open or now - one.parts[-1].event.at > _QUIET]
    going_on = {one.lesson for one in waiting.episodes} - {one.lesson for one in over}
    return replace(waiting, episodes=over, lessons=[one for one in waiting.lessons if one.id not in going_on])


def is_due(waiting: Waiting, now: float) -> bool:
    """A rule that a person wrote is due at once. Routine failures and skills only ever go along."""
    if any(lesson.is_personal for lesson in waiting.lessons):
        return True
    times = [episode.at for episode in waiting.episodes if not is_routine(episode)]
    times += [lesson.created_at for lesson in waiting.lessons]
    return len(times) >= _ENOUGH_EPISODES or any(now - at > _LONGEST_WAIT for at in times)
