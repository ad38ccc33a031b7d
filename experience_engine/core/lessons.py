"""Mistakes (T3), the lessons distilled from them (T2 to T0), and the evidence about each."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from experience_engine.core.calls import ParsedCall
from experience_engine.core.records import SHORT_ID
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, ErrorTrigger, Trigger

MAX_EVIDENCE = 60
MAX_EXAMPLES = 5
MAX_SOURCES = 30
BY_THE_USER = "user:"
"""What the session of a person's own verdict starts with."""
TRUSTED_AT = 3
"""This many confirmations make a reflex, and this many ignores unmake one."""


def make_id(*parts: str) -> str:
    """Ids come from content, so learning one history twice, or on two machines, gives the same ones."""
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


class Detector(StrEnum):
    """Where a lesson came from."""

    ERROR_FIX = "error_fix"
    RETRY_LOOP = "retry_loop"
    USER_CORRECTION = "user_correction"
    TEST_FIX = "test_fix"
    REVERT = "revert"
    NOTE = "note"
    IMPORT = "import"


class Claim(StrEnum):
    """What a lesson asserts, which decides what counts as evidence for it."""

    FAILURE = "failure"
    """The call will fail, or break the next check."""
    WISH = "wish"
    """A person does not want it."""


class Tier(IntEnum):
    PRINCIPLE = 0
    REFLEX = 1
    LESSON = 2


class Status(StrEnum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    """It says nothing, and waits for a person, a second sighting or a model's verdict."""
    SILENT = "silent"
    """Its trigger is unproven or was refuted: it says nothing before a call, but still gathers evidence."""
    ARCHIVED = "archived"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"


class Verdict(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    IGNORED = "ignored"
    SAVE = "save"
    ASSIST = "assist"


class Relation(StrEnum):
    GENERALIZES = "generalizes"
    RELATES_TO = "relates-to"
    SUPERSEDES = "supersedes"
    CONTRADICTS = "contradicts"


@dataclass(frozen=True, slots=True)
class Edge:
    """Kept on the lesson that it starts from: the principle, or the newer of two lessons."""

    relation: Relation
    target: str
    at: float


@dataclass(frozen=True, slots=True)
class Evidence:
    session: str
    verdict: Verdict
    at: float

    @property
    def is_by_person(self) -> bool:
        return self.session.startswith(BY_THE_USER)


@dataclass(frozen=True, slots=True)
class Example:
    """One sighting, quoted in full because hosts delete their transcripts."""

    at: float
    session: str
    bad: str
    """The command, or the text that an edit added."""
    good: str = ""
    reason: str = ""
    """In the error's, the person's or the agent's words."""
    path: str = ""
    """Set for an edit."""


@dataclass(frozen=True, slots=True)
class Source:
    """A message in which a person asked for what a wish says."""

    session: str
    at: float
    words: str


@dataclass(frozen=True, slots=True)
class Mistake:
    """T3: something that went wrong, whether or not it taught a lesson."""

    id: str
    project: str
    detector: Detector
    example: Example
    lesson: str = ""


@dataclass(frozen=True, slots=True)
class Lesson:
    id: str
    project: str
    """Where it was learned; empty for a note or an import that belongs to no project."""
    detector: Detector
    claim: Claim
    created_at: float
    question: str
    """The situation, as a short question: "Running `gh pr diff` with `--stat`?"."""
    advice: str
    """What to do instead, and why."""
    trigger: Trigger | None = None
    error: ErrorTrigger | None = None
    """The failure that it explains, for help after the fact."""
    fix: Trigger | None = None
    """Recognises the call that follows the advice."""
    portable_advice: str = ""
    """The advice without this project's paths, arguments or quoted text; empty if nothing is left."""
    everywhere: bool = False
    """It also speaks in other projects, there with `portable_advice`."""
    host: str = ""
    """Set if it speaks only to one host: another's sandbox has other rules."""
    tier: Tier = Tier.LESSON
    status: Status = Status.ACTIVE
    pinned: bool = False
    stated: bool = False
    """A person gave it as a standing rule, or wrote its words."""
    subject: str = ""
    """The type to which the mistake was applied. Lessons that differ in it are kept apart."""
    slow: bool = False
    """The bad call took long enough to be worth refusing even though it changes nothing."""
    examples: tuple[Example, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    edges: tuple[Edge, ...] = ()
    tier_since: float = 0.0
    """Promotion and demotion count only the evidence that came after this."""
    used_at: float = 0.0
    status_since: float = 0.0
    more_triggers: tuple[Trigger, ...] = ()
    """Other ways of making the same mistake. The lesson speaks when any of its triggers fires."""
    runners_up: tuple[Trigger, ...] = ()
    """Candidates that lost to `trigger`, kept for when it is refuted."""
    sources: tuple[Source, ...] = ()
    proposer: str = ""
    """The name of the rule that proposed it, or the kind of proposer. Empty for a lesson of release 1."""
    review_reason: str = ""
    """Why it is proposed and not active."""
    needs_review: bool = False
    """While it is proposed, no second sighting is enough: a person or a model must decide."""
    accepted: bool = False
    """A person wrote it, edited it or accepted it in review."""
    machine: str = ""
    """Set if it is about the machine: it speaks only on that kind, such as `darwin`."""
    file: str = ""
    """The instruction file or the team's rules file that it follows."""

    @property
    def triggers(self) -> tuple[Trigger, ...]:
        return (self.trigger, *self.more_triggers) if self.trigger else ()

    def fires_on(self, parsed: ParsedCall) -> bool:
        return any(trigger.fires_on(parsed) for trigger in self.triggers)

    @property
    def is_personal(self) -> bool:
        """A person wrote, accepted or pinned it, so only a person changes it."""
        return self.accepted or self.pinned or self.detector is Detector.NOTE

    @property
    def missing_program(self) -> str:
        """The program that it says is not installed on the machine, if that is what it says."""
        trigger = self.trigger
        if not self.machine or not isinstance(trigger, CommandTrigger):
            return ""
        is_about_use = trigger.subcommand or trigger.having or trigger.without not in ((), ("via:*",))
        return "" if is_about_use else trigger.program

    @property
    def is_due_for_promotion(self) -> bool:
        confirmations = sum(at > self.tier_since for at in self.times(Verdict.CONFIRMED))
        is_open = self.status is Status.ACTIVE and self.tier is Tier.LESSON
        return is_open and confirmations >= TRUSTED_AT and self.confidence > 0.5

    @property
    def times_said(self) -> int:
        """In how many sessions a person asked for it."""
        return len({source.session for source in self.sources})

    def times(self, verdict: Verdict) -> list[float]:
        return [piece.at for piece in self.evidence if piece.verdict is verdict]

    @property
    def confidence(self) -> float:
        """One half at first. A refutation weighs as much as two confirmations."""
        confirmed = len(self.times(Verdict.CONFIRMED))
        return (1 + confirmed) / (2 + confirmed + 2 * len(self.times(Verdict.REFUTED)))

    @property
    def is_live(self) -> bool:
        """It still gathers evidence."""
        return self.status in (Status.ACTIVE, Status.PROPOSED, Status.SILENT)

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def own_trigger(self) -> Trigger | None:
        """Its trigger, held to the type with which the mistake was seen."""
        if self.subject and isinstance(self.trigger, CodeTrigger) and self.subject not in self.trigger.all_of:
            return replace(self.trigger, all_of=(*self.trigger.all_of, self.subject))
        return self.trigger

    def is_about(self, parsed: ParsedCall) -> bool:
        """Whether the call is the very kind of case that went wrong."""
        triggers = (self.own_trigger, *self.more_triggers)
        return any(trigger and trigger.fires_on(parsed) for trigger in triggers)

    def targets(self, relation: Relation) -> list[str]:
        return [edge.target for edge in self.edges if edge.relation is relation]

    def applies_in(self, project: str) -> bool:
        return self.everywhere or self.project == project

    def speaks_to(self, host: str) -> bool:
        return self.host in ("", host)

    @property
    def opinion(self) -> Verdict | None:
        """The person's own latest verdict on it."""
        return next((piece.verdict for piece in reversed(self.evidence) if piece.is_by_person), None)

    @property
    def was_called_wrong(self) -> bool:
        """By a person, who has not brought it back since."""
        return self.status is Status.SILENT and self.opinion is Verdict.REFUTED

    def advice_in(self, project: str) -> str:
        return self.advice if self.project in ("", project) else self.portable_advice

    def with_evidence(self, piece: Evidence) -> Lesson:
        """A session counts once: its first verdict stands, unless the lesson is refuted there later."""
        earlier = next((old for old in self.evidence if old.session == piece.session), None)
        if earlier and (piece.verdict is not Verdict.REFUTED or earlier.verdict is Verdict.REFUTED):
            return self
        kept = (*(old for old in self.evidence if old is not earlier), piece)
        return replace(self, evidence=kept[-MAX_EVIDENCE:], used_at=max(self.used_at, piece.at))

    def with_status(self, status: Status, at: float) -> Lesson:
        if status is self.status:
            return self
        return replace(self, status=status, status_since=at, review_reason="", needs_review=False)

    def sent_to_review(self, reason: str, at: float) -> Lesson:
        return replace(self.with_status(Status.PROPOSED, at), review_reason=reason, needs_review=True)

    def with_example(self, example: Example) -> Lesson:
        """Keeps the first sighting and the latest few."""
        examples = (*self.examples, example)
        if len(examples) > MAX_EXAMPLES:
            examples = (examples[0], *examples[1 - MAX_EXAMPLES :])
        return replace(self, examples=examples)

    def with_edge(self, relation: Relation, target: str, at: float) -> Lesson:
        if any(edge.relation is relation and edge.target == target for edge in self.edges):
            return self
        return replace(self, edges=(*self.edges, Edge(relation, target, at)))
