"""The brain decides whether a lesson is added, skipped, merged, or deletes an older one.

It chooses only among what the evidence allows. What goes stays in the store, and can be restored.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from experience_engine.brainwork import prompts
from experience_engine.brainwork.desk import Apply, Chore, Desk, Query, is_ours
from experience_engine.brainwork.vetting import Rejected, ticked_tokens, tokens_of
from experience_engine.brainwork.wording import may_reword, reworded
from experience_engine.core.calls import example_call
from experience_engine.core.lessons import Lesson, Relation, Status, Tier, make_id
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.core.words import terms
from experience_engine.evolution.plan import Action
from experience_engine.learning import admission, evidence
from experience_engine.learning.notes import reverses
from experience_engine.memory.blocking import blocking
from experience_engine.memory.dedup import MemUpdateChecker, MergeResult, UpdateDecision

_MOST_SHOWN = 5
_SCHEMA = prompts.schema_of(
    decision={"type": "string", "enum": [it.value for it in UpdateDecision]},
    merged_content=prompts.TEXT,
    delete_ids={"type": "array", "items": {"type": "string"}},
)


def _candidates(desk: Desk, new: Lesson) -> list[Lesson]:
    """The older lessons about which there is something to decide."""
    if new.status is not Status.ACTIVE or new.tier is Tier.PRINCIPLE:
        return []
    return [
        old
        for old in admission.neighbours(new, desk.lessons)
        if old.status is Status.ACTIVE and old.project == new.project and old.tier is not Tier.PRINCIPLE
        if (old.created_at, old.id) < (new.created_at, new.id)
        if _covers(old, new) or _covers(new, old) or _opposes(new, old)
    ][-_MOST_SHOWN:]


def _covers(kept: Lesson, gone: Lesson) -> bool:
    """Whether nothing would be left unsaid without `gone`."""
    if not is_ours(gone) or gone.tier < kept.tier or gone.everywhere > kept.everywhere:
        return False
    if kept.trigger is None or gone.trigger is None:
        ours, theirs = terms(kept.advice), terms(gone.advice)
        named = ticked_tokens(gone.advice) <= tokens_of(kept.advice)
        opposed = reverses(kept.advice, gone.advice) or reverses(gone.advice, kept.advice)
        return (
            kept.trigger == gone.trigger and named and not opposed and 2 * len(ours & theirs) >= len(theirs)
        )
    fixes = [example_call(it.good, it.path) for it in gone.examples if it.good]
    same_fix = all(kept.fix and kept.fix.fires_on(it) for it in fixes)
    return kept.subject == gone.subject and same_fix and _is_as_wide(kept.trigger, gone.trigger)


def _is_as_wide(wide: Trigger, narrow: Trigger) -> bool:
    if isinstance(wide, CommandTrigger) and isinstance(narrow, CommandTrigger):
        return (
            wide.subcommand == narrow.subcommand[: len(wide.subcommand)]
            and {*wide.having} <= {*narrow.having}
            and {*wide.without, *wide.unless} <= {*narrow.without, *narrow.unless}
            and wide.missing_path == narrow.missing_path
        )
    if isinstance(wide, CodeTrigger) and isinstance(narrow, CodeTrigger):
        return {*wide.all_of} <= {*narrow.all_of} and wide == replace(narrow, all_of=wide.all_of)
    return wide == narrow


def _opposes(new: Lesson, old: Lesson) -> bool:
    """What worked this time is what the older lesson warns against."""
    fixes = [example_call(it.good, it.path) for it in new.examples if it.good]
    return is_ours(old) and any(map(old.is_about, fixes))


def _stamp(desk: Desk, lesson: Lesson) -> str:
    return make_id(*(it.id for it in found)) if (found := _candidates(desk, lesson)) else ""


def _consult(desk: Desk, lesson: Lesson, ask: Query) -> Apply[Lesson]:
    async def model(prompt: str) -> str:
        return ask(prompt, _SCHEMA)

    checker = MemUpdateChecker(
        checker=model,
        top_k=_MOST_SHOWN,
        describe=lambda it: prompts.excerpt(f"{it.question} {it.advice}", 500),
    )
    verdict = blocking(checker.check(lesson, _candidates(desk, lesson)))
    return lambda current, now: _carry_out(desk, verdict, current, now)


def _carry_out(desk: Desk, verdict: MergeResult, new: Lesson, now: float) -> bool:
    if verdict.decision is UpdateDecision.ADD:
        return False
    skips = verdict.decision is UpdateDecision.SKIP
    for old in (it for it in _candidates(desk, new) if skips or it.id in verdict.delete_ids):
        if verdict.decision is UpdateDecision.DELETE:
            if not _opposes(new, old):
                continue
            gone, kept = (
                old.with_status(Status.SUPERSEDED, now),
                new.with_edge(Relation.SUPERSEDES, old.id, now),
            )
            desk.change(
                Action.ARCHIVE, f"the brain found that {new.short_id} makes it wrong", now, gone, kept
            )
            return True
        if _covers(old, new) or (not skips and _covers(new, old)):
            kept, gone = (old, new) if _covers(old, new) else (new, old)
            kept = kept if skips else _merged(kept, gone, verdict.merged_content or "")
            reason = f"the brain found that {kept.short_id} says the same"
            desk.change(Action.ARCHIVE, reason, now, gone.with_status(Status.ARCHIVED, now), kept)
            return True
    raise Rejected("the lessons' triggers and fixes do not bear that decision out")


def _merged(kept: Lesson, gone: Lesson, text: str) -> Lesson:
    if may_reword(kept):
        with suppress(Rejected):  # the decision may be right although its words are not
            kept = replace(kept, advice=reworded(kept, text))
    for example in gone.examples:
        kept = evidence.confirmed(kept, example.session, example.at).with_example(example)
    return kept


DUPLICATE: Chore[Lesson] = Chore(lambda desk: desk.lessons, _stamp, _consult)
