"""What detectors read and what they yield."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Message, Speaker
from experience_engine.core.lessons import Detector
from experience_engine.core.quoting import gives_orders, quote_remark
from experience_engine.core.shell import Command
from experience_engine.learning.rewrites import Rewrite

Step = Message | ParsedCall
Trail = Sequence[Step]
"""A session's latest steps, oldest first. A detector reports only what the last of them completes."""


@dataclass(frozen=True, slots=True)
class Finding:
    detector: Detector
    bad: ParsedCall | None
    """None for a rule that a person stated out of the blue."""
    good: ParsedCall | None = None
    culprit: Command | None = None
    """The part of a bad shell line that is to blame."""
    remedy: Command | None = None
    """The part of the good line that took its place."""
    rewrite: Rewrite | None = None
    failed: ParsedCall | None = None
    """The call whose error is the reason: the bad one, or the check that it broke."""
    said: str = ""
    """The person's words."""
    remark: str = ""
    """The agent's own explanation."""
    declared: frozenset[str] = frozenset()
    """For an edit, the names that the session's edits have declared."""


def time_of(step: Step) -> float:
    return step.call.at if isinstance(step, ParsedCall) else step.at


def is_person(step: Step) -> bool:
    return isinstance(step, Message) and step.speaker is Speaker.PERSON


def calls_back(trail: Trail, before: int, stop: int = 0) -> Iterator[tuple[int, ParsedCall]]:
    """The calls from just before one position back to another, with their positions."""
    for at in range(before - 1, max(stop, 0) - 1, -1):
        if isinstance(step := trail[at], ParsedCall):
            yield at, step


def last_spoke(trail: Trail, before: int) -> int:
    """Where the person last spoke, or -1."""
    return next((at for at in range(before - 1, -1, -1) if is_person(trail[at])), -1)


def remark_in(steps: Trail) -> str:
    """An agent that has just read orders in a tool's output may be repeating them."""
    if any(isinstance(step, ParsedCall) and gives_orders(step.call.output) for step in steps):
        return ""
    said = (step.text for step in steps if isinstance(step, Message) and step.speaker is Speaker.AGENT)
    return next(filter(None, map(quote_remark, said)), "")
