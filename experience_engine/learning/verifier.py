"""The one verifier. Every proposal comes here, and nothing becomes a lesson around it. It changes nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

from experience_engine.core.history import History, session_hash
from experience_engine.core.lessons import Claim, Lesson, Verdict
from experience_engine.core.proposals import (
    MAX_ADVICE,
    MAX_TRIGGERS,
    Decision,
    Proposal,
    Proposer,
    Ruling,
)
from experience_engine.core.triggers import StepTrigger, Trigger
from experience_engine.learning import backtests, grounding, safety

_OWN_AUTHORITY = (Proposer.PERSON, Proposer.IMPORT, Proposer.UNTRUSTED, Proposer.EVOLUTION)
"""These cite no episode: they rest on the person, on a file, or on lessons that were verified before."""
_LANGUAGE_MODELS = (Proposer.MODEL, Proposer.AGENT)


@dataclass(frozen=True, slots=True)
class Verifier:
    history: History

    def verify(self, proposal: Proposal, since: float = 0.0) -> Decision:
        """Checks that it is grounded, separates, passes the backtest and is safe.

        Calls from before `since` do not count against it: the project has changed since then.
        """
        if reason := _malformed(proposal):
            return Decision(ruling=Ruling.REJECTED, reason=reason)
        sources = grounding.sources_of(proposal)
        if proposal.proposer is Proposer.PERSON:
            return Decision(ruling=Ruling.ACTIVE, triggers=proposal.triggers, sources=sources)
        if proposal.proposer is Proposer.MODEL and proposal.retires and not proposal.quotes:
            return Decision(ruling=Ruling.ACTIVE)  # to call a draft junk is to advise nothing
        if reason := _ungrounded(proposal, bool(sources)) or _unsafe(proposal):
            return Decision(ruling=Ruling.REJECTED, reason=reason)
        decision = replace(self._choose_triggers(proposal, max(since, proposal.since)), sources=sources)
        if decision.ruling is Ruling.ACTIVE and (reason := _doubt(proposal, bool(sources))):
            return replace(decision, ruling=Ruling.PROPOSED, reason=reason)
        return decision

    def bears_out(self, lesson: Lesson) -> bool:
        """Whether a quiet lesson that has come true again has had nothing against it since last time."""
        confirmations = lesson.times(Verdict.CONFIRMED)
        if lesson.needs_review or not confirmations or lesson.confidence < 0.5:
            return False
        first = lesson.examples[0].at if lesson.examples else lesson.created_at
        since = max([first, *confirmations[:-1]])
        tried = (trigger for trigger in lesson.triggers if not isinstance(trigger, StepTrigger))
        return all(self.history.backtest(trigger, lesson.project, since).passed for trigger in tried)

    def _choose_triggers(self, proposal: Proposal, since: float) -> Decision:
        objections = {trigger: _not_separating(proposal, trigger) for trigger in proposal.triggers}
        separating = [trigger for trigger, objection in objections.items() if not objection]
        if proposal.claim is Claim.WISH:
            kept = self._narrow_enough(proposal, separating, objections)
        else:
            kept = self._predictive(proposal, separating, objections, since)
        reasons = tuple(f"{trigger.describe()}: {why}" for trigger, why in objections.items() if why)
        if not proposal.rivals and not _catches_bad_call(proposal, kept):
            kept, reasons = [], reasons or ("no trigger fires on the bad call",)
        if proposal.triggers and not kept:
            return _without_triggers(proposal, separating, reasons)
        chosen, runners_up = (kept[:1], kept[1:]) if proposal.rivals else (kept, [])
        return Decision(
            ruling=Ruling.ACTIVE, triggers=tuple(chosen), runners_up=tuple(runners_up), objections=reasons
        )

    def _narrow_enough(
        self, proposal: Proposal, triggers: list[Trigger], objections: dict[Trigger, str]
    ) -> list[Trigger]:
        words = " ".join(proposal.quotes) or proposal.advice
        for trigger in triggers:
            objections[trigger] = backtests.too_wide(trigger, words, self.history, proposal.scope.project)
        return [trigger for trigger in triggers if not objections[trigger]]

    def _predictive(
        self, proposal: Proposal, triggers: list[Trigger], objections: dict[Trigger, str], since: float
    ) -> list[Trigger]:
        steps = [trigger for trigger in triggers if isinstance(trigger, StepTrigger)]
        project = "" if proposal.scope.everywhere and not proposal.scope.machine else proposal.scope.project
        error = proposal.error.signature if proposal.error else ""
        trials = [
            backtests.trial(trigger, self.history, project, error, since, _cited_mistakes(proposal))
            for trigger in triggers
            if trigger not in steps
        ]
        for trial in trials:
            if trial.false_alarms:
                objections[trial.trigger] = f"it would have fired on {trial.false_alarms} that went well"
        return [*(trial.trigger for trial in backtests.ranked(trials)), *steps]


def _without_triggers(proposal: Proposal, separating: list[Trigger], reasons: tuple[str, ...]) -> Decision:
    """Decides what is left of a proposal none of whose triggers may speak before a call."""
    if proposal.stated:  # a standing rule is still worth its line in the briefing
        return Decision(ruling=Ruling.ACTIVE, objections=reasons)
    if separating and proposal.rivals and proposal.good and proposal.error and not proposal.doubt:
        return Decision(ruling=Ruling.ACTIVE, triggers=(separating[0],), after_failure_only=True)
    return Decision(ruling=Ruling.REJECTED, reason="; ".join(reasons), objections=reasons)


def _malformed(proposal: Proposal) -> str:
    if not proposal.advice.strip() or len(proposal.advice) > MAX_ADVICE:
        return f"its advice must have between 1 and {MAX_ADVICE:,} characters"
    if len(proposal.triggers) > MAX_TRIGGERS:
        return f"it has more than {MAX_TRIGGERS} triggers"
    return "its trigger holds what looks like a secret" if safety.holds_secret(proposal) else ""


def _ungrounded(proposal: Proposal, is_quoted: bool) -> str:
    if proposal.proposer in _OWN_AUTHORITY:
        return ""
    # The agent proposes while the person is there, and the transcript may lag. Its doubt sends it to review.
    if proposal.proposer is Proposer.AGENT and not proposal.episodes:
        return ""
    if proposal.claim is Claim.FAILURE and not grounding.cites_a_failure(proposal):
        return "it cites no call that failed"
    if proposal.claim is Claim.WISH and not is_quoted and proposal.proposer is not Proposer.AGENT:
        return "the words that it quotes are not in a message that the person typed"
    return grounding.dictation(proposal)


def _unsafe(proposal: Proposal) -> str:
    """A person's own words may allow what we would never advise. They then wait for review."""
    return "" if proposal.proposer is Proposer.RULE and proposal.stated else safety.danger(proposal)


def _doubt(proposal: Proposal, is_quoted: bool) -> str:
    if proposal.proposer is Proposer.UNTRUSTED:
        return proposal.doubt or "it comes from a source that is not trusted"
    if proposal.proposer is Proposer.AGENT and proposal.claim is Claim.WISH and not is_quoted:
        return "its words were not found in a message of yours"
    if proposal.proposer is Proposer.AGENT and not proposal.episodes:
        return "it cites no call that failed"
    if proposal.proposer in _LANGUAGE_MODELS and not _is_evidenced(proposal):
        return "its advice has no word in common with the messages and calls that it cites"
    return proposal.doubt or safety.danger(proposal)


def _is_evidenced(proposal: Proposal) -> bool:
    """A model's word is not enough: a failure needs the bad call, and a wish the person's subject."""
    if proposal.proposer is Proposer.MODEL and (
        proposal.confirms or proposal.generalizes or proposal.retires
    ):
        return True  # it rests on lessons that have their own evidence
    if proposal.claim is Claim.FAILURE:
        return bool(proposal.bad and proposal.triggers)
    return grounding.is_on_topic(proposal)


def _cited_mistakes(proposal: Proposal) -> frozenset[tuple[str, str]]:
    """The sessions and the file of an edit that a model blames. It went through, but it did not go well."""
    bad = proposal.bad.call if proposal.bad else None
    if proposal.proposer is not Proposer.MODEL or not (bad and bad.changes):
        return frozenset()
    return frozenset((session_hash(one.session), bad.changes[0].path) for one in proposal.episodes)


def _not_separating(proposal: Proposal, trigger: Trigger) -> str:
    if proposal.good and proposal.good.call and trigger.fires_on(proposal.good.call):
        return "it fires on the fix"
    if proposal.rivals and not _catches_bad_call(proposal, [trigger]):
        return "it does not fire on the bad call"
    return ""


def _catches_bad_call(proposal: Proposal, triggers: list[Trigger]) -> bool:
    bad = proposal.bad.call if proposal.bad else None
    return bad is None or any(isinstance(one, StepTrigger) or one.fires_on(bad) for one in triggers)
