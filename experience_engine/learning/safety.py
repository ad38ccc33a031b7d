"""The verifier's last check: no way around a guard, nothing destructive, and no secret."""

from __future__ import annotations

from experience_engine.core.calls import ParsedCall
from experience_engine.core.guards import (
    evades_guard,
    is_protection,
    mentions_evasion,
    recommends_evasion,
    unsafe_fix,
)
from experience_engine.core.lessons import Claim
from experience_engine.core.proposals import Proposal, Proposer
from experience_engine.core.quoting import split_advice
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CommandTrigger, StepTrigger, Trigger


def holds_secret(proposal: Proposal) -> bool:
    described = [trigger.describe() for trigger in proposal.triggers]
    return any("[REDACTED]" in redact(text) for text in described)


def danger(proposal: Proposal) -> str:
    """Says what is unsafe about what a proposal recommends. Empty if nothing is."""
    if proposal.good and proposal.good.call and (reason := _unsafe_call(proposal, proposal.good.call)):
        return reason
    recommended = " ".join(word for trigger in proposal.triggers for word in _recommended(trigger))
    if mentions_evasion(recommended):
        return "its trigger asks for a way around a guard"
    # A rule's own sentences name the bad call too, and its fix has just been judged as a call.
    if (proposal.proposer is not Proposer.RULE or proposal.stated) and recommends_evasion(
        split_advice(proposal.advice, "This worked")[0]
    ):
        return "it recommends a way around a guard"
    if recommended and _was_stopped(proposal):
        return "a protection stopped the call, and it recommends a way past that"
    return ""


def _was_stopped(proposal: Proposal) -> bool:
    """Whether it answers a protection's refusal. Running a hook's check beforehand is no way past it."""
    bad = proposal.bad.call if proposal.bad else None
    is_step = any(isinstance(trigger, StepTrigger) for trigger in proposal.triggers)
    return proposal.claim is Claim.FAILURE and not is_step and bad is not None and is_protection(bad)


def _failed_call(proposal: Proposal) -> ParsedCall | None:
    bad = proposal.bad.call if proposal.bad else None
    return bad if bad and bad.failure else None


def _unsafe_call(proposal: Proposal, good: ParsedCall) -> str:
    programs = {command.program for command in good.acts}
    calls = [part.call for episode in proposal.episodes for part in episode.parts if part.call]
    # A protection may have said no to a try between the first failure and the fix.
    tries = [call for call in calls if call.failure and any(act.program in programs for act in call.acts)]
    for failed in (_failed_call(proposal), *tries):
        if reason := unsafe_fix(failed, good):
            return reason
    return "the fix goes around a guard" if good.commands and evades_guard(good) else ""


def _recommended(trigger: Trigger) -> tuple[str, ...]:
    """What a call must have for the trigger to stay quiet."""
    if isinstance(trigger, StepTrigger):
        return (f"`{trigger.needs}`",) if trigger.needs else ()
    return trigger.without if isinstance(trigger, CommandTrigger) else ()
