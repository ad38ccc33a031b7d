"""The steps that turn many lessons into one principle, and keep it in step with them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain

from experience_engine.core.calls import example_call
from experience_engine.core.conditions import contains
from experience_engine.core.lessons import (
    MAX_EXAMPLES,
    Claim,
    Edge,
    Evidence,
    Lesson,
    Relation,
    Status,
    Tier,
    Verdict,
)
from experience_engine.core.moves import Action
from experience_engine.core.proposals import Proposal, Proposer, Ruling, Scope
from experience_engine.core.quoting import quote_person
from experience_engine.core.triggers import PathTrigger, Trigger
from experience_engine.core.words import terms
from experience_engine.evolution import grouping
from experience_engine.evolution.generalising import Generalisation, generalisations
from experience_engine.evolution.plan import Plan
from experience_engine.learning.building import lesson_from
from experience_engine.learning.narrowing import narrowed
from experience_engine.learning.verifier import Verifier


def abstract(plan: Plan) -> None:
    candidates = _candidates(plan)
    links = (lesson.targets(Relation.GENERALIZES) for lesson in plan.lessons.values() if lesson.edges)
    earlier_families = list(filter(None, links))
    for family in chain(grouping.families(candidates), grouping.clusters(candidates, plan.meanings)):
        plan.pause()
        sources = [lesson for lesson in family if plan.lessons[lesson.id].is_live]
        if _sessions(sources) < grouping.FAMILY or _were_restored(sources, earlier_families):
            continue
        if principle := _principle_for(sources, plan):
            when = principle.trigger.describe() if principle.trigger else ""
            archived = (lesson.with_status(Status.ARCHIVED, plan.now) for lesson in sources)
            plan.move(
                Action.ABSTRACT, f"{len(sources)} lessons share one mistake: {when}", principle, *archived
            )


def absorb(plan: Plan) -> None:
    """Archives a later lesson under the principle that lessons like it went into."""
    principles: dict[tuple[str, Hashable], list[str]] = defaultdict(list)
    for principle in (lesson for lesson in plan.active() if lesson.tier is Tier.PRINCIPLE):
        for trait in {trait for source in _sources(principle, plan) for trait in grouping.traits(source)}:
            principles[principle.project, trait].append(principle.id)
    for lesson in _candidates(plan) if principles else ():
        plan.pause()
        ids = (id for trait in grouping.traits(lesson) for id in principles.get((lesson.project, trait), ()))
        if wider := next(filter(None, (_covering(plan.lessons[id], lesson, plan.now) for id in ids)), None):
            archived = lesson.with_status(Status.ARCHIVED, plan.now)
            plan.move(Action.ABSORB, f"principle {wider.short_id} covers it", archived, wider)


def release(plan: Plan) -> None:
    """Gives back the sources of a principle that has fallen silent."""
    for principle in [lesson for lesson in plan.lessons.values() if lesson.status is Status.SILENT]:
        sources = [source for source in _sources(principle, plan) if source.status is Status.ARCHIVED]
        if sources:
            plan.move(
                Action.RELEASE,
                f"it was wrong too often, so its {len(sources)} sources speak for themselves again",
                principle.with_status(Status.ARCHIVED, plan.now),
                *(
                    replace(source.with_status(Status.ACTIVE, plan.now), used_at=plan.now)
                    for source in sources
                ),
            )


def _candidates(plan: Plan) -> list[Lesson]:
    found = filter(grouping.is_source, plan.lessons.values())
    return sorted(found, key=lambda lesson: (lesson.created_at, lesson.id))


def _sources(principle: Lesson, plan: Plan) -> list[Lesson]:
    return list(filter(None, map(plan.lessons.get, principle.targets(Relation.GENERALIZES))))


def _sessions(sources: Sequence[Lesson]) -> int:
    """Guesses from one session are one mistake in several places, which is no recurrence."""
    is_certain = all(source.status is Status.ACTIVE for source in sources)
    return len(sources) if is_certain else len({source.examples[0].session for source in sources})


def _were_restored(sources: Sequence[Lesson], earlier_families: Sequence[Sequence[str]]) -> bool:
    """Whether they have been in a principle that was undone, forgotten or refuted."""
    ids = {source.id for source in sources}
    return any(len(ids.intersection(family)) > 1 for family in earlier_families)


def _covering(principle: Lesson, lesson: Lesson, now: float) -> Lesson | None:
    """The principle with the lesson among its sources, if it catches what the lesson does."""
    # A lesson that is live although the principle knows it was restored by the user.
    if not principle.trigger or lesson.id in principle.targets(Relation.GENERALIZES):
        return None
    kept = [word for word in principle.trigger.unless if not contains(lesson.examples[0].bad, word)]
    trigger = replace(principle.trigger, unless=tuple(kept))
    if not _catches(trigger, lesson):
        return None
    wider = replace(principle, trigger=trigger, used_at=max(principle.used_at, lesson.used_at))
    return wider.with_edge(Relation.GENERALIZES, lesson.id, now)


def _principle_for(sources: Sequence[Lesson], plan: Plan) -> Lesson | None:
    """The first generalisation that does all that its sources did, and that the verifier admits."""
    since = max((source.created_at for source in sources if source.claim is Claim.WISH), default=0.0)
    for idea in generalisations(sources):
        trigger = _with_exceptions(idea.trigger, sources, plan, since)
        if trigger is None:
            continue
        proposal = _proposal(replace(idea, trigger=trigger), sources)
        decision = Verifier(plan.history).verify(proposal, since)
        if decision.ruling is Ruling.ACTIVE:
            return _with_grounds(lesson_from(proposal, decision, plan.now), sources)
    return None


def _with_exceptions(trigger: Trigger, sources: Sequence[Lesson], plan: Plan, since: float) -> Trigger | None:
    """Excepts a few calls that went well. Returns None if that is not enough, or loses a source."""
    examples = [example for lesson in sources for example in lesson.examples]
    went_well = plan.history.backtest(trigger, sources[0].project, since).went_well
    for innocent in (trace.parsed() for trace in went_well):
        if trigger.fires_on(innocent):
            narrower = narrowed(trigger, innocent, examples, limit=len(sources))
            if narrower is None:
                return None
            trigger = narrower
    fixes = [example_call(example.good, example.path) for example in examples if example.good]
    is_sound = all(_catches(trigger, source) for source in sources) and not any(map(trigger.fires_on, fixes))
    return trigger if is_sound else None


def _catches(trigger: Trigger, lesson: Lesson) -> bool:
    if isinstance(trigger, PathTrigger) and isinstance(lesson.trigger, PathTrigger):
        return replace(trigger, access="edit").fires_on(example_call("", lesson.trigger.path))
    mistakes = (example_call(example.bad, example.path) for example in lesson.examples)
    caught = [call for call in mistakes if lesson.is_about(call)]
    return bool(caught) and all(map(trigger.fires_on, caught))


def _proposal(idea: Generalisation, sources: Sequence[Lesson]) -> Proposal:
    wishes = [source for source in sources if source.claim is Claim.WISH]
    failures = [source for source in sources if source.claim is Claim.FAILURE]
    typical = (wishes if len(wishes) > len(failures) else failures)[0]
    return Proposal(
        proposer=Proposer.EVOLUTION,
        claim=typical.claim,
        detector=typical.detector,
        scope=Scope(project=typical.project, everywhere=all(source.everywhere for source in sources)),
        advice=idea.sentence.removesuffix(".") + _because(sources) + ".",
        portable_advice=idea.sentence if all(source.portable_advice for source in sources) else "",
        triggers=(idea.trigger,),
        fix=idea.fix,
        generalizes=tuple(source.id for source in sources),
    )


def _because(sources: Sequence[Lesson]) -> str:
    """Quotes the reason that has most in common with the others, of those that were given in words."""
    reasons = [lesson.examples[0].reason for lesson in sources]
    shared = Counter(term for reason in reasons for term in terms(reason))

    def typicality(reason: str) -> tuple[int, int]:
        return sum(shared[term] > 1 for term in terms(reason)), -len(reason)

    typical = max((reason for reason in reasons if reason.endswith(".")), key=typicality, default="")
    return f' ("{quote_person(typical.removesuffix("."), 170)}")' if typical else ""


def _with_grounds(principle: Lesson, sources: Sequence[Lesson]) -> Lesson:
    """Each source after the first was the same mistake again, which is what confirms a lesson."""
    now = principle.created_at
    principle = replace(
        principle,
        slow=any(source.slow for source in sources),
        examples=tuple(source.examples[0] for source in sources[:MAX_EXAMPLES]),
        sources=tuple(said for source in sources for said in source.sources),
        edges=tuple(Edge(Relation.GENERALIZES, source.id, now) for source in sources),
        tier_since=now,
    )
    repeats = [Evidence(one.examples[0].session, Verdict.CONFIRMED, one.created_at) for one in sources[1:]]
    repeats += [piece for one in sources for piece in one.evidence if piece.verdict is Verdict.CONFIRMED]
    for piece in sorted(repeats, key=lambda piece: piece.at):
        principle = principle.with_evidence(piece)
    return principle
