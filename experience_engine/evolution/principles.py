"""The steps that turn many lessons into one principle, and keep it in step with them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain

from experience_engine.core.calls import ParsedCall, example_call
from experience_engine.core.conditions import contains
from experience_engine.core.lessons import (
    MAX_EXAMPLES,
    Claim,
    Edge,
    Evidence,
    Example,
    Lesson,
    Relation,
    Status,
    Tier,
    Verdict,
    make_id,
)
from experience_engine.core.quoting import quote_person
from experience_engine.core.triggers import PathTrigger, Trigger
from experience_engine.core.words import terms
from experience_engine.evolution import grouping
from experience_engine.evolution.generalising import Generalisation, generalisations
from experience_engine.evolution.plan import Action, Plan
from experience_engine.learning.narrowing import narrowed
from experience_engine.learning.wording import question


def abstract(plan: Plan) -> Plan:
    candidates = list(filter(grouping.is_source, plan.active()))
    for family in chain(grouping.families(candidates), grouping.clusters(candidates, plan.meanings)):
        sources = [lesson for lesson in family if plan.lessons[lesson.id].status is Status.ACTIVE]
        if len(sources) < grouping.FAMILY:
            continue
        for idea in generalisations(sources):
            id = make_id(sources[0].project, "principle", idea.trigger.describe())
            if id in plan.lessons:
                break  # it was undone, forgotten or refuted
            if trigger := _proven(idea.trigger, sources, plan):
                reason = f"{len(sources)} lessons share one mistake: {trigger.describe()}"
                archived = (lesson.with_status(Status.ARCHIVED, plan.now) for lesson in sources)
                principle = _principle(id, replace(idea, trigger=trigger), sources, plan.now)
                plan.move(Action.ABSTRACT, reason, principle, *archived)
                break
    return plan


def absorb(plan: Plan) -> Plan:
    """A later lesson joins the principle that its kin went into."""
    principles: dict[tuple[str, Hashable], list[str]] = defaultdict(list)
    for principle in (it for it in plan.active() if it.tier is Tier.PRINCIPLE):
        for trait in {it for source in _sources(principle, plan) for it in grouping.traits(source)}:
            principles[principle.project, trait].append(principle.id)
    for lesson in filter(grouping.is_source, plan.active()) if principles else ():
        kin = (id for trait in grouping.traits(lesson) for id in principles.get((lesson.project, trait), ()))
        for principle in map(plan.lessons.__getitem__, kin):
            # One that is active although the principle knows it was restored by the user.
            if not principle.trigger or lesson.id in principle.targets(Relation.GENERALIZES):
                continue
            kept = [it for it in principle.trigger.unless if not contains(lesson.examples[0].bad, it)]
            trigger = replace(principle.trigger, unless=tuple(kept))
            if _catches(trigger, lesson):
                wider = replace(principle, trigger=trigger, used_at=max(principle.used_at, lesson.used_at))
                plan.move(
                    Action.ABSORB,
                    f"principle {principle.short_id} covers it",
                    lesson.with_status(Status.ARCHIVED, plan.now),
                    wider.with_edge(Relation.GENERALIZES, lesson.id, plan.now),
                )
                break
    return plan


def release(plan: Plan) -> Plan:
    for principle in [it for it in plan.lessons.values() if it.status is Status.SILENT]:
        sources = [it for it in _sources(principle, plan) if it.status is Status.ARCHIVED]
        if sources:
            plan.move(
                Action.RELEASE,
                f"it was wrong too often, so its {len(sources)} sources speak for themselves again",
                principle.with_status(Status.ARCHIVED, plan.now),
                *(replace(it.with_status(Status.ACTIVE, plan.now), used_at=plan.now) for it in sources),
            )
    return plan


def _sources(principle: Lesson, plan: Plan) -> list[Lesson]:
    return list(filter(None, map(plan.lessons.get, principle.targets(Relation.GENERALIZES))))


def _proven(trigger: Trigger, sources: Sequence[Lesson], plan: Plan) -> Trigger | None:
    """The trigger, with exceptions for a few calls that went well, if it does all that its sources did."""
    examples = [example for lesson in sources for example in lesson.examples]
    since = max((it.created_at for it in sources if it.claim is Claim.WISH), default=0.0)
    went_well = plan.history.backtest(trigger, sources[0].project, since).went_well
    for innocent in (trace.parsed() for trace in went_well):
        if trigger.fires_on(innocent):
            narrower = narrowed(trigger, innocent, examples, limit=len(sources))
            if narrower is None:
                return None
            trigger = narrower
    fixes = [example_call(it.good, it.path) for it in examples if it.good]
    sound = all(_catches(trigger, it) for it in sources) and not any(map(trigger.fires_on, fixes))
    return trigger if sound else None


def _catches(trigger: Trigger, lesson: Lesson) -> bool:
    if isinstance(trigger, PathTrigger) and isinstance(lesson.trigger, PathTrigger):
        return replace(trigger, access="edit").fires_on(example_call("", lesson.trigger.path))
    caught = [it for it in map(_as_call, lesson.examples) if lesson.is_about(it)]
    return bool(caught) and all(map(trigger.fires_on, caught))


def _as_call(example: Example) -> ParsedCall:
    return example_call(example.bad, example.path)


def _because(sources: Sequence[Lesson]) -> str:
    """Of the reasons that were given in words, the one that has most in common with the others."""
    reasons = [lesson.examples[0].reason for lesson in sources]
    spoken = [it for it in reasons if it.endswith(".")]
    shared = Counter(term for reason in reasons for term in terms(reason))
    typical = max(spoken, key=lambda it: (sum(shared[term] > 1 for term in terms(it)), -len(it)), default="")
    return f' ("{quote_person(typical.removesuffix("."), 170)}")' if typical else ""


def _principle(id: str, idea: Generalisation, sources: Sequence[Lesson], now: float) -> Lesson:
    """Each source after the first was the same mistake again, which is what confirms a lesson."""
    first = sources[0]
    wished = [lesson for lesson in sources if lesson.claim is Claim.WISH]
    leader = wished[0] if 2 * len(wished) > len(sources) else next(it for it in sources if it not in wished)
    principle = Lesson(
        id,
        first.project,
        leader.detector,
        leader.claim,
        now,
        question(idea.trigger),
        idea.sentence.removesuffix(".") + _because(sources) + ".",
        idea.trigger,
        fix=idea.fix,
        portable_advice=idea.sentence if all(it.portable_advice for it in sources) else "",
        everywhere=all(it.everywhere for it in sources),
        tier=Tier.PRINCIPLE,
        slow=any(it.slow for it in sources),
        examples=tuple(it.examples[0] for it in sources[:MAX_EXAMPLES]),
        edges=tuple(Edge(Relation.GENERALIZES, it.id, now) for it in sources),
        tier_since=now,
        used_at=now,
    )
    repeats = [Evidence(it.examples[0].session, Verdict.CONFIRMED, it.created_at) for it in sources[1:]]
    repeats += [piece for it in sources for piece in it.evidence if piece.verdict is Verdict.CONFIRMED]
    for piece in sorted(repeats, key=lambda it: it.at):
        principle = principle.with_evidence(piece)
    return principle
