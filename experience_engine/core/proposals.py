"""A proposal is a lesson that has not been verified yet. It is the same record whoever made it."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.episodes import Episode, Part
from experience_engine.core.lessons import Claim, Detector, Example, Lesson, Source
from experience_engine.core.triggers import ErrorTrigger, Trigger

MAX_TRIGGERS = 8
MAX_ADVICE = 1000


class Proposer(StrEnum):
    RULE = "rule"
    MODEL = "model"
    AGENT = "agent"
    """The user's own agent, through MCP or the REST API."""
    PERSON = "person"
    IMPORT = "import"
    """A file that the person chose to import."""
    EVOLUTION = "evolution"
    UNTRUSTED = "untrusted"
    """A repository's file or a web page. Whatever it says, it waits for review."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Scope:
    """Where a lesson speaks."""

    project: str
    """Where it was learned. Empty for a rule that belongs to no project."""
    everywhere: bool = False
    """It speaks in other projects too, there with its portable advice."""
    host: str = ""
    machine: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    proposer: Proposer
    name: str = ""
    """The name of the rule that made it."""
    claim: Claim
    scope: Scope
    advice: str
    portable_advice: str = ""
    """The advice without the project's paths, arguments or quotations."""

    triggers: tuple[Trigger, ...] = ()
    rivals: bool = False
    """The triggers are candidates, the likeliest first, and the evidence picks one. Otherwise all fire."""
    fix: Trigger | None = None
    """Recognises the call that follows the advice."""
    error: ErrorTrigger | None = None
    subject: str = ""
    """The type to which a mistake in code was applied."""

    episodes: tuple[Episode, ...] = ()
    """What it rests on."""
    quotes: tuple[str, ...] = ()
    """For a wish, words that a person typed in those episodes."""
    bad: Part | None = None
    """The call that should not have been made as it was."""
    good: Part | None = None
    """The call that took its place."""
    example: Example | None = None
    """How the sighting is shown. By default it is made from `bad` and `good`."""
    detector: Detector | None = None
    """The kind of event that taught it. By default it follows from the proposer and the claim."""

    doubt: str = ""
    """Why it is only a guess. A guess is proposed until a second session bears it out."""
    needs_review: bool = False
    """No second sighting is enough: only a person or a model can say that it is a rule."""
    stated: bool = False
    """The person gave it as a standing rule, so it belongs in the briefing."""
    file: str = ""
    """The instruction file or rules file that it comes from."""
    since: float = 0.0
    """When the project changed. Calls that went well before then do not count against it."""

    confirms: str = ""
    """The id of a lesson that this is more evidence for. With triggers, they take the place of its own."""
    replaces: tuple[str, ...] = ()
    """The ids of the lessons that it reverses."""
    retires: tuple[str, ...] = ()
    """The ids of lessons that no longer hold. A proposal that retires lessons makes none."""
    generalizes: tuple[str, ...] = ()
    """The ids of the lessons that it stands for, as their principle."""


class Ruling(StrEnum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    """What the verifier made of a proposal."""

    ruling: Ruling
    reason: str = ""
    """Why it is not active."""
    triggers: tuple[Trigger, ...] = ()
    """Those that it keeps."""
    runners_up: tuple[Trigger, ...] = ()
    sources: tuple[Source, ...] = ()
    """The messages in which the quoted words were found."""
    after_failure_only: bool = False
    """The call often goes well, so only its error trigger speaks: it gives the fix after a failure."""
    objections: tuple[str, ...] = ()
    """Why each trigger that was left out was left out."""


@dataclass(frozen=True, slots=True)
class Result:
    """What came of a proposal."""

    decision: Decision
    lesson: Lesson | None = None
    """The lesson that now stands for it. None if it was rejected, or only retired others."""
    is_new: bool = False
