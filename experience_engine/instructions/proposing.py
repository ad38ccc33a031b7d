"""Turns a rule of an instruction file into a proposal, if a trigger can check it."""

from __future__ import annotations

from collections.abc import Sequence

from experience_engine.core.lessons import Claim
from experience_engine.core.proposals import Proposal, Proposer, Scope
from experience_engine.core.redact import redact
from experience_engine.core.triggers import StepTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.instructions.limits import limit_of
from experience_engine.instructions.sentences import Rule
from experience_engine.learning.plain_words import triggers_in


def proposal_for(rule: Rule, file: str, project: str, known_commands: Sequence[str]) -> Proposal | None:
    """With no project the file is the user's own, and a rule that nothing limits needs no review."""
    text = redact(rule.text)
    triggers = tuple(filter(_is_definite, triggers_in(text, known_commands)))
    # No trigger can tell whether "if the build fails" holds.
    if not triggers or text.lower().startswith("if "):
        return None
    return _proposal(text, triggers, file, project, doubt=_doubt(rule, triggers, file, project))


def proposal_by_model(given: Sequence[Trigger], text: str, file: str, project: str) -> Proposal | None:
    """The model saw the sentence without the headings that may limit it, so the rule waits for review."""
    triggers = tuple(filter(_is_definite, given))
    doubt = f"a model wrote the trigger for this rule of {file}"
    return _proposal(text, triggers, file, project, doubt=doubt) if triggers else None


def _proposal(text: str, triggers: tuple[Trigger, ...], file: str, project: str, doubt: str) -> Proposal:
    return Proposal(
        proposer=Proposer.UNTRUSTED if doubt else Proposer.PERSON,
        name="instruction_file",
        claim=Claim.WISH,
        scope=Scope(project=project),
        advice=text,
        triggers=triggers,
        doubt=doubt,
        needs_review=bool(doubt),
        stated=True,
        file=file,
    )


def _doubt(rule: Rule, triggers: Sequence[Trigger], file: str, project: str) -> str:
    if project:
        return f"it comes from the repository's {file}, which anyone may have written"
    limit = shorten(redact(limit_of(rule, triggers)), 80)
    return limit and f'"{limit}" in {file} may limit it, and once accepted it holds in every project'


def _is_definite(trigger: Trigger) -> bool:
    """A last check would only read the agent's own instructions back to it, at every turn."""
    return not (isinstance(trigger, StepTrigger) and trigger.is_last_check)
