"""A person lifts one of their rules.

Catches "Forget the rule about main" and "From now on you can push to main".
Ignores "You can push to main this once".
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.episodes import Episode
from experience_engine.core.lessons import Lesson
from experience_engine.core.proposals import Proposal
from experience_engine.core.words import stems
from experience_engine.learning.rules.base import Past
from experience_engine.learning.statements import clauses, lifted
from experience_engine.learning.wishes import wish


def propose(episode: Episode, past: Past) -> Proposal | None:
    message = episode.focus.person_words
    allowances = [] if episode.after else lifted(message)
    if not allowances:
        return None
    rules = [lesson for lesson in past.lessons.wishes(episode.project) if lesson.stated]
    retired: list[str] = []
    for allowed in allowances:
        covered = [rule.id for rule in rules if _is_all_allowed(rule, allowed)]
        on_topic = [rule.id for rule in rules if allowed <= stems(rule.advice)]
        retired += covered or on_topic * (len(on_topic) == 1)
    return replace(wish(episode, message), retires=tuple(dict.fromkeys(retired))) if retired else None


def _is_all_allowed(rule: Lesson, allowed: frozenset[str]) -> bool:
    forbidden = [clause.subject | clause.limits for clause in clauses(rule.advice) if clause.forbids]
    return any(words == allowed for words in forbidden)
