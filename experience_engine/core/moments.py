"""What a hook asks and what it is told, in no host's format."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from experience_engine.core.events import Call, Session


class Moment(StrEnum):
    SESSION_START = "session_start"
    PROMPT = "prompt"
    BEFORE_CALL = "before_call"
    AFTER_CALL = "after_call"
    END_OF_TURN = "end_of_turn"


@dataclass(frozen=True, slots=True)
class Ask:
    moment: Moment
    session: Session
    """Its `folder` is the hook's working directory, which may lie below the starting folder."""
    call: Call | None = None
    prompt: str = ""
    transcript: str = ""
    compacted: bool = False
    """The session is starting again after compaction, so the agent has lost what it was told."""
    defers_advice: bool = False
    """The host drops context given before a call, so advice has to go out with the result."""
    may_refuse: bool = True
    """False for a caller that cannot stop the call."""
    last_message: str = ""
    """At the end of a turn, the agent's closing words, where the host reports them."""
    sent_back: bool = False
    """The host says that a hook has already sent this turn back."""
    headless: bool = False
    """A script started the session and reads its output."""


@dataclass(frozen=True, slots=True)
class Answer:
    context: str = ""
    """Text for the agent. At the end of a turn, any text sends the agent back to work."""
    refuses: bool = False
    """The call must not run; `context` is the reason."""
    notice: str = ""
    """Text for the person, which the agent does not see."""


SILENCE = Answer()
