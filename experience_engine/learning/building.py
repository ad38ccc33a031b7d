"""Makes a lesson of a verified proposal, and a proposal of a lesson that is to be verified again."""

from __future__ import annotations

import json
from dataclasses import asdict, replace

from experience_engine.core.episodes import Episode, EpisodeKind, Part
from experience_engine.core.events import Call, CallKind, Message, Outcome, Speaker
from experience_engine.core.lessons import Claim, Detector, Example, Lesson, Source, Status, Tier, make_id
from experience_engine.core.proposals import Decision, Proposal, Proposer, Ruling, Scope
from experience_engine.core.redact import redact
from experience_engine.core.triggers import CommandTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.learning.parts import edit_part
from experience_engine.learning.wording import question

SLOW_SECONDS = 20.0
_LONGEST_EXAMPLE = 600
_DETECTORS = {
    Proposer.PERSON: Detector.NOTE,
    Proposer.IMPORT: Detector.IMPORT,
    Proposer.UNTRUSTED: Detector.IMPORT,
}


def lesson_from(proposal: Proposal, decision: Decision, now: float) -> Lesson:
    scope, example = proposal.scope, example_of(proposal)
    trigger = next(iter(decision.triggers), None)
    advice = redact(proposal.advice.strip())
    portable = advice if not scope.project else redact(proposal.portable_advice)
    is_active = decision.ruling is Ruling.ACTIVE
    return Lesson(
        id=lesson_id(proposal, decision.triggers),
        project=scope.project,
        detector=detector_of(proposal),
        claim=proposal.claim,
        created_at=now,
        question=question(trigger),
        advice=advice,
        trigger=trigger,
        more_triggers=decision.triggers[1:],
        runners_up=decision.runners_up,
        error=proposal.error,
        fix=proposal.fix,
        portable_advice=portable,
        everywhere=(scope.everywhere or not scope.project) and bool(portable),
        host=scope.host,
        machine=scope.machine,
        tier=Tier.PRINCIPLE if proposal.generalizes else Tier.LESSON,
        status=_status(decision),
        review_reason=decision.reason,
        needs_review=not is_active and (proposal.needs_review or decision.reason != proposal.doubt),
        stated=proposal.stated,
        accepted=proposal.proposer is Proposer.PERSON and not proposal.file,
        subject=proposal.subject,
        slow=bool(proposal.bad and proposal.bad.call and proposal.bad.call.call.seconds >= SLOW_SECONDS),
        examples=(example,) if example else (),
        sources=decision.sources,
        proposer=proposal.name or proposal.proposer,
        file=proposal.file,
        used_at=now,
    )


def _status(decision: Decision) -> Status:
    if decision.ruling is Ruling.PROPOSED:
        return Status.PROPOSED
    return Status.SILENT if decision.after_failure_only else Status.ACTIVE


def lesson_id(proposal: Proposal, triggers: tuple[Trigger, ...]) -> str:
    """Hashes data, never a description, so that rewording the product's messages changes no id."""
    is_its_words = proposal.stated or not triggers or proposal.claim is Claim.WISH
    words = " ".join(proposal.advice.lower().split()) if is_its_words else ""
    scope = proposal.scope
    return make_id(
        scope.project,
        scope.machine,
        proposal.claim,
        proposal.subject,
        proposal.file,
        words,
        *map(trigger_data, triggers),
    )


def trigger_data(trigger: Trigger) -> str:
    """Leaves out the empty fields, so that adding a field to a kind of trigger changes no id."""
    return json.dumps({name: value for name, value in asdict(trigger).items() if value}, sort_keys=True)


def detector_of(proposal: Proposal) -> Detector:
    by_claim = Detector.USER_CORRECTION if proposal.claim is Claim.WISH else Detector.ERROR_FIX
    return proposal.detector or _DETECTORS.get(proposal.proposer, by_claim)


def example_of(proposal: Proposal) -> Example | None:
    example = proposal.example
    if example is None and proposal.episodes:
        episode, bad = proposal.episodes[0], proposal.bad.call if proposal.bad else None
        example = Example(
            at=episode.at,
            session=episode.session,
            bad=_shown(proposal.bad),
            good=_shown(proposal.good),
            reason=next(iter(proposal.quotes), bad.complaint if bad else ""),
            path=bad.changes[0].path if bad and bad.changes else "",
        )
    if example is None:
        return None
    bad_text, good_text = example.bad[:_LONGEST_EXAMPLE], example.good[:_LONGEST_EXAMPLE]
    return replace(example, bad=bad_text, good=good_text, reason=shorten(example.reason, 300))


def proposal_from(lesson: Lesson, proposer: Proposer) -> Proposal:
    """Rebuilds the grounds of a lesson from the examples and the messages that it keeps."""
    sources = lesson.sources or tuple(Source(one.session, one.at, one.reason) for one in lesson.examples)
    example = next((one for one in lesson.examples if one.good), next(iter(lesson.examples), None))
    bad, good = _calls_of(lesson, example) if example else (None, None)
    if lesson.claim is Claim.WISH:
        said = [(one.session, Part(Message("", one.at, Speaker.PERSON, one.words))) for one in sources]
    else:
        said = [(one.session, _call(one.bad, one.at, Outcome.FAILED, one.reason)) for one in lesson.examples]
    kind = EpisodeKind.MESSAGE if lesson.claim is Claim.WISH else EpisodeKind.FAILURE
    return Proposal(
        proposer=proposer,
        claim=lesson.claim,
        scope=Scope(
            project=lesson.project, everywhere=lesson.everywhere, host=lesson.host, machine=lesson.machine
        ),
        advice=lesson.advice,
        portable_advice=lesson.portable_advice,
        triggers=lesson.triggers,
        fix=lesson.fix,
        error=lesson.error,
        episodes=tuple(
            Episode(id="", project=lesson.project, session=session, kind=kind, focus=part)
            for session, part in said
        ),
        quotes=tuple(source.words for source in sources) if lesson.claim is Claim.WISH else (),
        bad=bad,
        good=good,
        example=example,
        stated=lesson.stated,
        file=lesson.file,
        confirms=lesson.id,
    )


def _calls_of(lesson: Lesson, example: Example) -> tuple[Part | None, Part | None]:
    """An example keeps no folder and no tool, so it is used only where it still shows the mistake."""
    if example.path:
        bad, good = (edit_part(example.path, text, example.at) for text in (example.bad, example.good))
    elif isinstance(lesson.trigger, CommandTrigger):
        outcome = Outcome.FAILED if lesson.claim is Claim.FAILURE else Outcome.WORKED
        bad = _call(example.bad, example.at, outcome, example.reason)
        good = _call(example.good, example.at, Outcome.WORKED, "")
    else:
        return None, None
    shows_mistake = bad.call and lesson.fires_on(bad.call)
    shows_fix = example.good and example.good != example.bad
    return bad if shows_mistake else None, good if shows_fix else None


def _call(command: str, at: float, outcome: Outcome, output: str) -> Part:
    return Part(Call("", at, CallKind.SHELL, "Bash", command=command, outcome=outcome, output=output))


def _shown(part: Part | None) -> str:
    if part is None or part.call is None:
        return ""
    call = part.call
    return call.changes[0].new if call.changes else call.call.command or call.excerpt
