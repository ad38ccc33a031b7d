"""Turns a rule of an instruction file into a proposal, if a trigger can check it."""

from __future__ import annotations

from collections.abc import Sequence

from experience_engine.core.lessons import Claim
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.redact import redact
from experience_engine.core.triggers import StepTrigger, Trigger
from experience_engine.learning.plain_words import triggers_in


def proposal_for(rule: str, file: str, project: str, known_commands: Sequence[str]) -> Proposal | None:
    """With no project the file is the user's own. A repository's file is anybody's, and waits for review."""
    rule = redact(rule)
    triggers = tuple(filter(_is_definite, triggers_in(rule, known_commands)))
    # No trigger can tell whether "if the build fails" holds.
    if not triggers or rule.lower().startswith("if "):
        return None
    return Proposal(
        proposer=Proposer.UNTRUSTED if project else Proposer.PERSON,
        name="instruction_file",
        claim=Claim.WISH,
        scope=Scope(project=project),
        advice=rule,
        triggers=triggers,
        doubt=f"it comes from the repository's {file}, which anyone may have written" if project else "",
        needs_review=bool(project),
        stated=True,
        file=file,
    )


def _is_definite(trigger: Trigger) -> bool:
    """A last check would only read the agent's own instructions back to it, at every turn."""
    return not (isinstance(trigger, StepTrigger) and trigger.is_last_check)
