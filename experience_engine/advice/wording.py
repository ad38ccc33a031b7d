"""What an agent reads. Each message carries the marker, so that it is never learned from."""

from __future__ import annotations

from experience_engine.advice.matching import Force, Match
from experience_engine.advice.ranking import HIGH_FROM
from experience_engine.core.events import MARKER
from experience_engine.core.lessons import Claim, Lesson
from experience_engine.core.words import shorten

LONGEST_ADVICE = 340

_WAY_OUT = {
    Claim.FAILURE: "This call was not run. If you still need it as it is, send it again and it will run.",
    Claim.WISH: "This call was not run. Ask the user before you send it again.",
}


def warning(match: Match, project: str) -> str:
    sign, label = ("⚠️", "High Confidence") if match.score >= HIGH_FROM else ("💡", "Suggestion")
    return _line(sign, f"{label} ({match.score:.2f})", match.lesson, project)


def refusal(match: Match, project: str) -> str:
    stopped = _line("⛔", f"Stopped once ({match.score:.2f})", match.lesson, project)
    return f"{stopped} {_WAY_OUT[match.lesson.claim]}"


def spoken(match: Match, project: str) -> str:
    """What a session that has not heard it yet is told."""
    if match.force is Force.SILENT:
        return ""
    return (refusal if match.force is Force.REFUSE else warning)(match, project)


def known_fix(lesson: Lesson, project: str) -> str:
    return _line("💡", "Seen before", lesson, project)


def reminder(lesson: Lesson, project: str) -> str:
    return _line("💡", "Note", lesson, project)


def loop(times: int) -> str:
    return (
        f"🔁 {MARKER} - Loop]: This has now failed {times} times in the same way. "
        "Stop and read the error, then change your approach or ask the user."
    )


def _line(sign: str, label: str, lesson: Lesson, project: str) -> str:
    advice = shorten(lesson.advice_in(project), 1000 if lesson.stated else LONGEST_ADVICE)
    return f"{sign} {MARKER} - {label}]: {advice} (id {lesson.short_id})"
