"""Cases (one finished task each) and the skills that several of them share."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

GOOD_FROM = 0.7
"""The quality from which a case counts towards a skill."""
FAILED_BELOW = 0.45
"""The quality under which it counts against one."""

EDIT = "edit"
"""The action of every change to a file."""
GIT_QUERIES = frozenset(
    {"git branch", "git diff", "git log", "git remote", "git rev-parse", "git show", "git status"}
)
_EVERYDAY = GIT_QUERIES | {EDIT, "git add", "git checkout", "git commit", "git push"}
APART = "-"
"""The cluster of cases whose skill was deleted, so that they do not yield it again."""
WAITING = "?"
"""The cluster of delivered cases until a model has compared their meanings."""
NO_CLUSTER = ("", WAITING, APART)

DELIVERED = "memories"
"""The host of the sessions that programs hand in."""
NO_SESSION = f"{DELIVERED}:-1"


def is_everyday(action: str) -> bool:
    """Whether any agent knows the action, so that it is nothing to learn by itself."""
    return action in _EVERYDAY


@dataclass(frozen=True, slots=True)
class Attempt:
    """One thing that the agent tried."""

    tool: str
    text: str
    """The command, the edited paths, or the tool's arguments."""
    worked: bool
    result: str = ""
    """A short quotation of the error or the answer."""
    action: str = ""
    """What it has in common with the same step of another task; empty if it cannot be a step of a skill."""
    times: int = 1
    avoidable: bool = False
    """It failed because of how it was called, as opposed to finding fault with the code or by bad luck."""


@dataclass(frozen=True, slots=True)
class Part:
    """A sub-problem, named in the agent's own words where it gave any."""

    goal: str
    attempts: tuple[Attempt, ...]


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    project: str
    """A project, or a namespace of the API."""
    session: str
    at: float
    intent: str
    parts: tuple[Part, ...]
    outcome: str
    insight: str
    quality: float
    evidence: tuple[str, ...]
    """What the quality rests on."""
    request: str = ""
    """How the task was asked for. Matching goes by this, so rewording the intent changes no cluster."""
    cues: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    cluster: str = ""
    """Empty until it has been placed."""
    lessons: tuple[str, ...] = ()
    """The ids of the lessons that its mistakes taught."""
    left_out: int = 0
    """How many calls compression dropped."""
    earlier: str = ""
    """The request before it, where the intent quotes that."""

    @property
    def occasion(self) -> str:
        """What "distinct sessions" counts. A task that was delivered with no session is one of its own."""
        return self.id if self.session == NO_SESSION else self.session

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for part in self.parts for attempt in part.attempts]

    @property
    def approach(self) -> str:
        lines = []
        for number, part in enumerate(self.parts, 1):
            lines.append(f"{number}. {part.goal}")
            for attempt in part.attempts:
                times = f" ({attempt.times} times)" * (attempt.times > 1)
                verdict = "worked" if attempt.worked else "failed"
                lines.append(f"   Tried: {attempt.tool}: {attempt.text}{times}")
                lines.append(f"   Result: {verdict}{f': {attempt.result}' * bool(attempt.result)}")
        if self.left_out:
            lines.append(f"({self.left_out:,} calls from the middle of the task are left out.)")
        return "\n".join((*lines, f"Outcome: {self.outcome}"))


class Standing(StrEnum):
    CANDIDATE = "candidate"
    """Too few sessions have succeeded with it, so it is not retrieved."""
    VALIDATED = "validated"
    RETIRED = "retired"


@dataclass(frozen=True, slots=True)
class Skill:
    id: str
    """Also the cluster of its cases."""
    project: str
    name: str
    description: str
    """When to use it."""
    steps: tuple[str, ...]
    pitfalls: tuple[str, ...]
    cases: tuple[str, ...]
    """The ids of the cases that it was extracted from."""
    standing: Standing
    confidence: float
    sessions: int
    """In how many sessions it succeeded."""
    created_at: float
    updated_at: float
    actions: tuple[str, ...] = ()
    """One for each step."""
    cues: tuple[str, ...] = ()
    """The words that most requests for it share."""
    lessons: tuple[tuple[str, str], ...] = ()
    """The id and the advice of each lesson among its pitfalls."""
    drawn_as: str = ""
    """A hash of its words as they were extracted. While that holds, a rewording of them stands."""
    renamed: bool = False
    """Its name and description were given to it, and stay however its steps change."""

    @property
    def content(self) -> str:
        """As Markdown."""
        lines = ["## Steps", *(f"{number}. {step}" for number, step in enumerate(self.steps, 1))]
        if self.pitfalls:
            lines += ["", "## Pitfalls", *(f"- {pitfall}" for pitfall in self.pitfalls)]
        return "\n".join(lines)
