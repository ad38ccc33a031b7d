"""A principle as it travels between people: its words and its trigger, and nothing of its project."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from experience_engine.advice.ranking import languages_of
from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Detector, Lesson, Status, Tier, make_id
from experience_engine.core.quoting import split_advice
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, StepTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.exchange.screening import objection
from experience_engine.learning.wording import question

LONGEST_PRINCIPLE = 1000
LONGEST_TRIGGER = 600
"""As `describe` words it."""

_PATH = re.compile(
    r"\w+://[^\s`]+|[\w.+-]+@[\w-]+\.[\w.-]*\w"  # an address
    r"|(?<![\w*])(?:[~.]{0,2}/|[A-Za-z]:\\)\w[^\s`,;]*[\w/]"  # from the root, the home or here
    r"|(?<=`)[\w.*@-]+/[^\s`]*(?=`)|(?<![\w.-])[\w.-]+/(?:[\w.-]+/[\w./-]*[\w/]|[\w-]+\.\w+)"
)


class Shared(BaseModel):
    """The Node engine writes the first six fields, and passes over the others."""

    model_config = ConfigDict(defer_build=True)

    principle: str | None = Field(default=None, max_length=LONGEST_PRINCIPLE)
    solution: str | None = Field(default=None, max_length=LONGEST_PRINCIPLE)
    confidence: float | None = None
    domain: str | None = None
    shared_at: str | None = Field(default=None, alias="sharedAt")
    shared_by: str | None = Field(default=None, alias="sharedBy")
    claim: Claim = Claim.FAILURE
    trigger: Trigger | None = None
    fix: Trigger | None = None

    @field_validator("trigger", mode="before")
    @classmethod
    def _not_prose(cls, value: object) -> object:
        """What the Node engine calls a trigger is a sentence."""
        return None if isinstance(value, str) else value


def share(lesson: Lesson, user: str, now: float) -> dict[str, Any]:
    if lesson.tier is not Tier.PRINCIPLE or lesson.status is Status.FORGOTTEN:
        raise NotFoundError(
            f"{lesson.short_id} is not a principle, and only those can be shared. "
            "`experience list --tier 0` shows them."
        )
    trigger, fix = (it and _portable(it) for it in (lesson.trigger, lesson.fix))
    if lesson.trigger and not trigger:
        raise ExperienceError(
            f"{lesson.short_id} is about a path in its project, so it would mean nothing elsewhere. "
            f"`experience edit {lesson.short_id}` can give it another trigger."
        )
    words = _without_names(lesson, " ".join(it.describe() for it in (trigger, fix) if it))
    return {
        "principle": words,
        "solution": words,
        "confidence": round(lesson.confidence, 2),
        "domain": ", ".join(sorted(languages_of(lesson))) or None,
        "sharedAt": timestamp(now),
        "sharedBy": user,
        "claim": lesson.claim.value,
        "trigger": trigger and asdict(trigger),
        "fix": fix and asdict(fix),
    }


def receive(shared: Shared, lessons: LessonIndex, history: History, now: float) -> Lesson:
    """Files a principle with none of its sender's confidence. It changes no lesson that is already known."""
    words = as_advice(shared.principle or "", shared.solution or "")
    if not words:
        raise ExperienceError("principle or solution is required")
    trigger = shared.trigger
    if reason := objection(words) or _fault_in(trigger, shared.fix):
        raise ExperienceError(f"The principle was not imported: it {reason}. Ask its sender to change that.")
    id = make_id("", "import", words.lower(), trigger.describe() if trigger else "")
    if known := lessons.get(id):
        return known
    disproved = trigger and shared.claim is Claim.FAILURE and not history.backtest(trigger, "").passed
    lesson = Lesson(
        id, "", Detector.IMPORT, shared.claim, now, question(trigger), words, trigger,
        fix=shared.fix, portable_advice=words, everywhere=True, tier=Tier.PRINCIPLE,
        status=Status.SILENT if disproved else Status.ACTIVE, tier_since=now, used_at=now,
    )  # fmt: skip
    lessons.put(lesson)
    return lesson


def as_advice(*fields: str) -> str:
    """One redacted line from the Node engine's fields, which may repeat each other and lack full stops."""
    *first, last = [*dict.fromkeys(filter(None, (" ".join(redact(it).split()) for it in fields)))] or [""]
    ended = (it if it.endswith(tuple(".!?:;。")) else f"{it}." for it in first)
    return shorten(" ".join((*ended, last)), LONGEST_PRINCIPLE)


def timestamp(at: float) -> str:
    """As JavaScript writes one."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _portable(trigger: Trigger) -> Trigger | None:
    """Its exceptions are names from the project. None if it cannot do without a path."""
    trigger = replace(trigger, unless=())
    if isinstance(trigger, CodeTrigger):
        globs = (glob.rpartition("/")[2] for glob in trigger.files)
        files = tuple(dict.fromkeys(it for it in globs if it.startswith("*")))
        trigger = replace(trigger, files=files, not_in=())
        return None if any(map(_PATH.search, _entries(trigger))) else trigger
    if trigger.missing_path or (isinstance(trigger, PathTrigger) and not trigger.path.startswith("*.")):
        return None
    local = (it for it in _entries(trigger) if it.startswith("in:") or re.search(r"\w/|/\w", it))
    return None if any(local) else trigger


def _without_names(lesson: Lesson, in_triggers: str) -> str:
    words = lesson.advice if lesson.stated else lesson.portable_advice or lesson.advice
    words = _PATH.sub("…", split_advice(redact(words))[0])
    name = lesson.project.rstrip("/").rpartition("/")[2]
    if name and name.lower() not in in_triggers.lower():
        words = re.sub(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", "…", words)
    return words


def _fault_in(trigger: Trigger | None, fix: Trigger | None) -> str:
    for it in filter(None, (trigger, fix)):
        entries = list(_entries(it))
        if not all(entry.strip() for entry in entries) or len(it.describe()) > LONGEST_TRIGGER:
            return f"has a trigger with an empty entry, or of over {LONGEST_TRIGGER} characters"
        if any(redact(entry) != entry or "\n" in entry for entry in entries):
            return "has a trigger that holds a secret or a control character"
    if trigger and not any(re.search(r"\w", it) for it in _required(trigger)):
        return "has a trigger that fires on nearly every call"
    recommended = [*getattr(trigger, "without", ()), *(_entries(fix) if fix else ())]
    return "recommends a way around a guard" if mentions_evasion(" ".join(recommended)) else ""


def _required(trigger: Trigger) -> tuple[str, ...]:
    if isinstance(trigger, CodeTrigger):
        return (*trigger.all_of, *trigger.any_of)
    if isinstance(trigger, CommandTrigger):
        return (trigger.program, *trigger.having)
    if isinstance(trigger, StepTrigger):
        return (trigger.needs, trigger.needs_edit, *trigger.after_edit)
    return (trigger.path if isinstance(trigger, PathTrigger) else trigger.tool,)


def _entries(trigger: Trigger) -> Iterator[str]:
    for name, value in asdict(trigger).items():
        if isinstance(value, tuple):
            yield from value
        elif isinstance(value, str) and value and name not in ("kind", "access"):
            yield value
