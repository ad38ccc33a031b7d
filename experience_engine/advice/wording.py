"""What an agent reads. Each message carries the marker, so that it is never learned from."""

from __future__ import annotations

from experience_engine.advice.matching import Force, Match
from experience_engine.advice.ranking import HIGH_FROM
from experience_engine.core.events import MARKER
from experience_engine.core.lessons import Claim, Lesson
from experience_engine.core.words import shorten
from experience_engine.owed.debts import Debt

LONGEST_ADVICE = 340
ONCE = "Then finish. If something here does not apply, say why: this turn will not be sent back again."

_WAY_OUT = {
    Claim.FAILURE: "This call was not run. If you still need it as it is, send it again and it will run.",
    Claim.WISH: "This call was not run. Ask the user before you send it again.",
}
_SENTENCE_ENDS = (".", "!", "?", "…")
_AFTER_THE_STEP = "This call was not run. Send it again when that is done."


def warning(match: Match, project: str) -> str:
    sign, label = ("⚠️", "High Confidence") if match.score >= HIGH_FROM else ("💡", "Suggestion")
    return _line(sign, f"{label} ({match.score:.2f})", match.lesson, project, match.debt)


def refusal(match: Match, project: str) -> str:
    stopped = _line("⛔", f"Stopped once ({match.score:.2f})", match.lesson, project, match.debt)
    return f"{stopped} {_AFTER_THE_STEP if match.debt else _WAY_OUT[match.lesson.claim]}"


def step(lesson: Lesson, debt: Debt, project: str) -> str:
    return _line("✋", "Before you finish", lesson, project, debt)


def spoken(match: Match, project: str) -> str:
    """Returns what a session that has not heard it yet is told."""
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


def _line(sign: str, label: str, lesson: Lesson, project: str, debt: Debt | None = None) -> str:
    advice = shorten(lesson.advice_in(project), 1000 if lesson.stated else LONGEST_ADVICE)
    if debt:
        # One line, because our text is recognised line by line when it comes back in a transcript.
        owed = " ".join(_owed(debt).split())
        advice = f"{advice} {owed}" if advice.rstrip('"”').endswith(_SENTENCE_ENDS) else f"{advice}. {owed}"
    return f"{sign} {MARKER} - {label}]: {advice} (id {lesson.short_id})"


def _owed(debt: Debt) -> str:
    edited = f"you edited `{shorten(debt.file, 120)}`"
    sentences = []
    if debt.edit:
        sentences.append(f"Edit `{debt.edit}`: {edited}, but not that.")
    if debt.command and debt.failed:
        sentences.append(f"Fix what `{debt.command}` reported, and run it again: its last run failed.")
    elif debt.command:
        when = f"since {edited}" if debt.file else "in this session"
        sentences.append(f"Run `{debt.command}`: it has not passed {when}.")
    return " ".join(sentences) or f"This applies because {edited}."
