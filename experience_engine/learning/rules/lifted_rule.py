"""A person lifts one of their rules.

Catches "Forget the rule about main" and "From now on you can push to main".
Ignores a go-ahead, such as "You can push to main now".
"""

from __future__ import annotations

from dataclasses import replace

from experience_engine.core.episodes import Episode
from experience_engine.core.lessons import Lesson
from experience_engine.core.proposals import Proposal
from experience_engine.core.words import stems
from experience_engine.learning.rules.base import Past
from experience_engine.learning.statements import allowed_by, clauses, dropped_by
from experience_engine.learning.wishes import wish


def propose(episode: Episode, past: Past) -> Proposal | None:
    message = episode.focus.person_words
    allowances, topics = allowed_by(message), dropped_by(message)
    if episode.after or not (allowances or topics):
        return None
    rules = [lesson for lesson in past.lessons.wishes(episode.project) if lesson.stated]
    retired = [rule.id for allowed in allowances for rule in rules if _is_all_allowed(rule, allowed)]
    for topic in topics:
        on_topic = [rule.id for rule in rules if topic <= stems(rule.advice)]
        retired += on_topic if len(on_topic) == 1 else []
    return replace(wish(episode, message), retires=tuple(dict.fromkeys(retired))) if retired else None


def _is_all_allowed(rule: Lesson, allowed: frozenset[str]) -> bool:
    """Whether all that it forbids is allowed."""
    forbidden = [clause.subject | clause.limits for clause in clauses(rule.advice) if clause.forbids]
    return any(words == allowed for words in forbidden)
