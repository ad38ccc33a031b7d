"""A lesson as it travels between people: its words and its triggers, and nothing of its project.

The format is the Node engine's for a principle, with more fields.
"""

from __future__ import annotations

import re
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from experience_engine.advice.ranking import languages_of
from experience_engine.core.errors import ExperienceError, NotFoundError
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Status, Tier, make_id
from experience_engine.core.proposals import (
    MAX_ADVICE,
    MAX_TRIGGERS,
    Decision,
    Proposal,
    Proposer,
    Ruling,
    Scope,
)
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CodeTrigger, PathTrigger, StepTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.exchange.private import (
    GAP,
    entries,
    fix_in_words,
    own_words,
    private_part,
    without_project_paths,
)
from experience_engine.exchange.screening import fault_in, objection_to_rule
from experience_engine.learning.building import lesson_from
from experience_engine.learning.verifier import Verifier

_NAMES_A_PATH = re.compile(r"^in:|\w/|/\w")


class Shared(BaseModel):
    """The Node engine writes the first six fields, and passes over the others."""

    model_config = ConfigDict(defer_build=True)

    principle: str | None = Field(default=None, max_length=MAX_ADVICE)
    solution: str | None = Field(default=None, max_length=MAX_ADVICE)
    confidence: float | None = None
    domain: str | None = None
    shared_at: str | None = Field(default=None, alias="sharedAt")
    shared_by: str | None = Field(default=None, alias="sharedBy")
    claim: Claim = Claim.FAILURE
    trigger: Trigger | None = None
    fix: Trigger | None = None
    more_triggers: tuple[Trigger, ...] = ()
    is_principle: bool = True
    host: str = Field(default="", max_length=40)
    machine: str = Field(default="", max_length=40)

    @field_validator("trigger", mode="before")
    @classmethod
    def _not_prose(cls, value: object) -> object:
        """Drops what the Node engine calls a trigger, which is a sentence."""
        return None if isinstance(value, str) else value


def share(lesson: Lesson, user: str, now: float) -> dict[str, Any]:
    if lesson.status is Status.FORGOTTEN:
        raise NotFoundError(f"{lesson.short_id} is forgotten. `experience restore` brings it back.")
    triggers = tuple(dict.fromkeys(filter(None, map(_portable, lesson.triggers))))[:MAX_TRIGGERS]
    if lesson.trigger and not triggers:
        raise ExperienceError(_why_not_portable(lesson, lesson.trigger))
    fix = _portable(lesson.fix) if lesson.fix else None
    words = _portable_words(lesson, (*triggers, fix) if fix else triggers) + fix_in_words(lesson, fix)
    return {
        "principle": words,
        "solution": words,
        "confidence": round(lesson.confidence, 2),
        "domain": ", ".join(sorted(languages_of(lesson))) or None,
        "sharedAt": timestamp(now),
        "sharedBy": user,
        "claim": lesson.claim.value,
        "trigger": asdict(triggers[0]) if triggers else None,
        "fix": asdict(fix) if fix else None,
        "more_triggers": list(map(asdict, triggers[1:])),
        "is_principle": lesson.tier is Tier.PRINCIPLE,
        "host": lesson.host,
        "machine": lesson.machine,
    }


def receive(shared: Shared, lessons: LessonIndex, verifier: Verifier, now: float) -> Lesson:
    """Verifies a shared lesson, and files it with none of its sender's confidence. It changes no other."""
    words = as_advice(shared.principle or "", shared.solution or "")
    if not words:
        raise ExperienceError("principle or solution is required")
    triggers = (shared.trigger, *shared.more_triggers) if shared.trigger else ()
    if reason := objection_to_rule(words, triggers) or _fault_in_triggers(triggers, shared.fix):
        raise _not_imported(f"it {reason}")
    # This is how release 1 made the id, so a file that was imported then is still known.
    id = make_id("", "import", words.lower(), *([trigger.describe() for trigger in triggers] or [""]))
    if known := lessons.get(id):
        return known
    proposal = Proposal(
        proposer=Proposer.IMPORT,
        claim=shared.claim,
        scope=Scope(project="", host=shared.host, machine=shared.machine),
        advice=words,
        triggers=triggers,
        fix=shared.fix,
    )
    lesson = replace(
        lesson_from(proposal, _decision(proposal, verifier), now),
        id=id,
        tier=Tier.PRINCIPLE if shared.is_principle else Tier.LESSON,
        tier_since=now,
    )
    lessons.put(lesson)
    return lesson


def as_advice(*fields: str) -> str:
    """Makes one redacted line of the Node engine's fields, which may be the same and lack full stops."""
    lines = (" ".join(redact(field).split()) for field in fields)
    *first, last = [*dict.fromkeys(filter(None, lines))] or [""]
    ended = (line if line.endswith(tuple(".!?:;。")) else f"{line}." for line in first)
    return shorten(" ".join((*ended, last)), MAX_ADVICE)


def timestamp(at: float) -> str:
    """Writes a time as JavaScript does."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _decision(proposal: Proposal, verifier: Verifier) -> Decision:
    """Keeps, but quiet, what only this store's history speaks against: the person chose to import it."""
    decision = verifier.verify(proposal)
    if decision.ruling is not Ruling.REJECTED:
        return decision
    if not decision.objections:
        raise _not_imported(decision.reason)
    if proposal.claim is Claim.WISH:
        return replace(decision, ruling=Ruling.PROPOSED, triggers=proposal.triggers)
    return Decision(ruling=Ruling.ACTIVE, triggers=proposal.triggers, after_failure_only=True)


def _not_imported(reason: str) -> ExperienceError:
    return ExperienceError(f"The principle was not imported: {reason}. Ask its sender to change that.")


def _fault_in_triggers(triggers: tuple[Trigger, ...], fix: Trigger | None) -> str:
    faults = [fault_in(trigger) for trigger in triggers]
    if fix and mentions_evasion(" ".join(entries(fix))):
        faults.append("recommends a way around a guard")
    if fix and not all(text.strip() and redact(text) == text for text in entries(fix)):
        faults.append("has a fix with an empty entry or a secret")
    return next(filter(None, faults), "")


def _portable(trigger: Trigger) -> Trigger | None:
    """Leaves out a trigger's exceptions and folders, which are the project's. None if it needs a path."""
    trigger = replace(trigger, unless=())
    if isinstance(trigger, CodeTrigger):
        trigger = replace(trigger, files=_kinds_of_file(trigger.files), not_in=())
        is_local = any(without_project_paths(text) != text for text in entries(trigger))
    elif isinstance(trigger, StepTrigger):
        trigger = replace(trigger, after_edit=_kinds_of_file(trigger.after_edit))
        is_local = any(map(_NAMES_A_PATH.search, entries(trigger)))
    else:
        is_one_file = isinstance(trigger, PathTrigger) and not trigger.path.startswith("*.")
        is_local = (
            is_one_file or bool(trigger.missing_path) or any(map(_NAMES_A_PATH.search, entries(trigger)))
        )
    return None if is_local or private_part(trigger) else trigger


def _kinds_of_file(globs: tuple[str, ...]) -> tuple[str, ...]:
    names = (glob.rpartition("/")[2] for glob in globs)
    return tuple(dict.fromkeys(name for name in names if name.startswith("*")))


def _why_not_portable(lesson: Lesson, trigger: Trigger) -> str:
    remedy = f"`experience edit {lesson.short_id}` can give it another trigger."
    if part := private_part(replace(trigger, unless=())):
        return f"The trigger of {lesson.short_id} holds {part}, so it was not shared. {remedy}"
    return (
        f"{lesson.short_id} is about a path in its project, so it would mean nothing elsewhere. {remedy} "
        "`experience rules export` gives it to the project's team as it is."
    )


def _portable_words(lesson: Lesson, triggers: tuple[Trigger, ...]) -> str:
    advice = lesson.advice if lesson.stated else lesson.portable_advice or lesson.advice
    words = without_project_paths(own_words(lesson, advice))
    name = lesson.project.rstrip("/").rpartition("/")[2]
    if name and not any(name.lower() in trigger.describe().lower() for trigger in triggers):
        words = re.sub(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", GAP, words)
    return words
