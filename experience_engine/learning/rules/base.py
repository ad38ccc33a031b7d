"""What a rule is, and what it may look up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.proposals import Proposal
from experience_engine.learning.requests import Requests


@dataclass(frozen=True, slots=True)
class Past:
    """What is known from earlier sessions. A rule only reads it."""

    history: History
    lessons: LessonIndex
    requests: Requests


T = TypeVar("T")
Rule = Callable[[T, Past], Proposal | None]
"""Takes a `FailedCall` or an `Episode`. It knows nothing of the other rules, and changes nothing."""
