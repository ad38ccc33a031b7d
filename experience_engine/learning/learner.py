"""Follows sessions step by step, and keeps the lessons in line with what happens in them."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass, field, replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.events import Outcome, Session
from experience_engine.core.guards import evades_guard
from experience_engine.core.history import History
from experience_engine.core.lesson_index import LessonIndex
from experience_engine.core.lessons import Claim, Example, Lesson, Mistake, Relation, Status, Verdict, make_id
from experience_engine.core.records import RecordSet
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, PathTrigger, Trigger
from experience_engine.core.words import shorten
from experience_engine.learning import admission, evidence
from experience_engine.learning.bad_edits import revert, test_fix
from experience_engine.learning.code_triggers import is_sweeping, subject_of
from experience_engine.learning.corrections import user_correction
from experience_engine.learning.distil import distil
from experience_engine.learning.drafts import Draft
from experience_engine.learning.failed_calls import error_fix, retry_loop
from experience_engine.learning.findings import Finding, Step, time_of
from experience_engine.learning.names import declared_in
from experience_engine.learning.path_lessons import path_advice
from experience_engine.learning.wording import question, quote_error

DETECTORS = (error_fix, retry_loop, user_correction, test_fix, revert)
TRAIL_LENGTH = 48
MOST_SESSIONS = 64
SLOW_SECONDS = 20.0
_LONGEST_EXAMPLE = 600

Verdicts = list[tuple[ParsedCall, str, Verdict]]
"""A call, the id of a lesson that fires on it, and how that turned out."""


@dataclass(slots=True)
class _Session:
    trail: list[Step] = field(default_factory=list)
    unchecked: list[ParsedCall] = field(default_factory=list)
    """Edits whose fate the next check will tell."""


class Learner:
    def __init__(self, lessons: LessonIndex, mistakes: RecordSet[Mistake], history: History) -> None:
        self._lessons = lessons
        self._mistakes = mistakes
        self._history = history
        self._sessions: OrderedDict[tuple[str, str], _Session] = OrderedDict()
        self.just_mended: list[str] = []
        """The signatures of the errors that the last step got past."""

    def recall(self, session: Session, step: Step) -> None:
        """Takes a step as background for the next ones, without learning from it."""
        trail = self._state(session).trail
        if not trail or time_of(trail[-1]) < time_of(step):
            trail.append(step)
            del trail[:-TRAIL_LENGTH]

    def observe(self, session: Session, project: str, step: Step) -> Verdicts:
        state = self._state(session)
        state.trail.append(step)
        del state.trail[:-TRAIL_LENGTH]
        self.just_mended = []
        verdicts: Verdicts = []
        if isinstance(step, ParsedCall):
            verdicts += self._weigh(session.key, project, step, state)
            if step.call.outcome in (Outcome.WORKED, Outcome.FAILED) and not step.call.host_guard:
                went_well = step.went_well and not (step.commands and (step.is_probe or evades_guard(step)))
                self._history.record(project, step, went_well)
        for detect in DETECTORS:
            if finding := detect(state.trail):
                state.unchecked = [edit for edit in state.unchecked if edit is not finding.bad]
                if finding.rewrite:
                    changes = (it for one in state.trail if isinstance(one, ParsedCall) for it in one.changes)
                    finding = replace(finding, declared=declared_in(f"{it.old}\n{it.new}" for it in changes))
                verdicts += self._learn(finding, session.key, project, time_of(step))
                if finding.good and finding.failed and finding.failed.failure and not finding.rewrite:
                    self.just_mended.append(finding.failed.failure.signature)
        return verdicts

    def admit(self, new: Lesson, bad: ParsedCall | None = None, good: ParsedCall | None = None) -> Lesson:
        """Files a lesson, and returns the one that now stands for it."""
        twin = admission.twin_of(new, self._lessons)
        if twin and twin.status is Status.FORGOTTEN:
            return twin
        other = None if twin or new.stated else admission.seen_elsewhere(new, self._lessons)
        if other and other.trigger and self._passes(other.trigger, "", 0.0):
            twin = replace(other, everywhere=True)
        lesson = admission.merged(twin, new) if twin else admission.linked(new, good, self._lessons)
        reversed_ones = admission.reversed_by(replace(new, id=lesson.id), bad, good, self._lessons)
        for old in reversed_ones:
            self._lessons.put(old.with_status(Status.SUPERSEDED, new.created_at))
            lesson = lesson.with_edge(Relation.SUPERSEDES, old.id, new.created_at)
        if reversed_ones or (twin and new.stated):
            lesson = lesson.with_status(Status.ACTIVE, new.created_at)
        elif twin:
            lesson = self._reconsidered(lesson, twin, new.created_at)
        self._lessons.put(lesson)
        return lesson

    def _state(self, session: Session) -> _Session:
        key = (session.key, session.agent)
        state = self._sessions.get(key)
        if state is None:
            state = self._sessions[key] = _Session()
            if len(self._sessions) > MOST_SESSIONS:
                self._sessions.popitem(last=False)
        self._sessions.move_to_end(key)
        return state

    def _weigh(self, session: str, project: str, parsed: ParsedCall, state: _Session) -> Verdicts:
        verdicts: Verdicts = []
        at = parsed.call.at
        for lesson in self._lessons.under(parsed.keys, project):
            if not lesson.is_live:
                continue
            if evidence.creates_path(lesson, parsed):
                self._lessons.put(lesson.with_status(Status.ARCHIVED, at))
            elif verdict := evidence.verdict_on(lesson, parsed):
                verdicts.append((parsed, lesson.id, verdict))
                if verdict is Verdict.REFUTED and lesson.project not in ("", project):
                    self._lessons.put(
                        replace(lesson, everywhere=False)
                    )  # it may still hold where it was learned
                elif verdict is Verdict.REFUTED:
                    self._lessons.put(evidence.refuted(lesson, parsed, session, at))
                else:
                    self._lessons.put(self._reconsidered(evidence.confirmed(lesson, session, at), lesson, at))
        if parsed.changes and parsed.went_well:
            state.unchecked = [*state.unchecked[-TRAIL_LENGTH:], parsed]
        elif state.unchecked and evidence.is_check(parsed):
            edits, state.unchecked = state.unchecked, []
            for edit in edits if parsed.went_well else ():
                for lesson in self._firing(edit, project):
                    predicts = lesson.claim is Claim.FAILURE or _guessed(lesson, edit, self._lessons)
                    if predicts and isinstance(lesson.trigger, CodeTrigger):
                        self._lessons.put(evidence.refuted(lesson, edit, session, at))
                        verdicts.append((edit, lesson.id, Verdict.REFUTED))
        return verdicts

    def _firing(self, parsed: ParsedCall, project: str) -> list[Lesson]:
        filed = self._lessons.under(parsed.keys, project)
        return [it for it in filed if it.is_live and it.trigger and it.trigger.fires_on(parsed)]

    def _reconsidered(self, lesson: Lesson, before: Lesson, at: float) -> Lesson:
        """A quiet lesson speaks once it has come true again, with nothing against it since the last time."""
        confirmations = lesson.times(Verdict.CONFIRMED)
        if lesson.status not in (Status.SILENT, Status.ARCHIVED) or confirmations == before.times(
            Verdict.CONFIRMED
        ):
            return lesson
        if any(
            lesson.id in it.targets(Relation.GENERALIZES) and it.status is not Status.ARCHIVED
            for it in self._lessons.pointing_at(lesson.id)
        ):
            return lesson
        since = max([lesson.created_at, *confirmations[:-1]])
        if lesson.confidence < 0.5 or (
            lesson.trigger and not self._passes(lesson.trigger, lesson.project, since)
        ):
            return lesson
        return lesson.with_status(Status.ACTIVE, at)

    def _learn(self, finding: Finding, session: str, project: str, at: float) -> Verdicts:
        bad, example = finding.bad, _example(finding, session, at)
        verdicts: Verdicts = []
        if bad and (finding.said or finding.rewrite):
            self._history.retract(project, bad)
            for known in self._firing(bad, project):
                if _is_what_was_mended(known, finding):
                    self._lessons.put(self._reconsidered(evidence.confirmed(known, session, at), known, at))
                    verdicts.append((bad, known.id, Verdict.CONFIRMED))
        draft = distil(finding)
        new = draft and self._lesson(draft, finding, project, example)
        if new and bad and isinstance(new.trigger, PathTrigger) and new.trigger.missing:
            # What lies under a folder that is known not to exist needs no lesson of its own.
            wider = (it for it in self._firing(bad, project) if it.trigger and it.trigger.missing_path)
            if widest := min(wider, key=lambda it: len(it.question), default=None):
                fix = new.fix if widest.trigger == new.trigger else None
                new = replace(new, id=widest.id, trigger=widest.trigger, fix=fix)
        taught = self.admit(new, bad, finding.good).id if new else ""
        if bad:
            id = make_id(project, session, bad.call.id, str(bad.call.at))
            self._mistakes.put(Mistake(id, project, finding.detector, example, taught))
        return verdicts

    def _lesson(self, draft: Draft, finding: Finding, project: str, example: Example) -> Lesson | None:
        bad, good = finding.bad, None if finding.rewrite and finding.rewrite.undone else finding.good
        fitting = [
            it
            for it in draft.triggers
            if (not bad or draft.stated or it.fires_on(bad)) and not (good and it.fires_on(good))
        ]
        if draft.triggers and not fitting:
            return None
        if fitting and (wider := self._for_whole_program(fitting[0], project)):
            fitting.insert(0, wider)
        scope = "" if draft.everywhere else project
        # The calls that followed advice which is now reversed went well in a project that has changed.
        since = example.at if bad and admission.followed(bad, good, project, self._lessons) else 0.0
        passing = (
            it
            for it in fitting
            if draft.outright or self._speaks(it, project) or self._passes(it, scope, since)
        )
        proven = next(passing, None)
        trigger = proven or next(iter(fitting), None)
        is_code = finding.rewrite and isinstance(trigger, CodeTrigger)
        subject = subject_of(finding.rewrite, trigger) if is_code else ""  # type: ignore[arg-type]
        advice = draft.advice.strip()
        if isinstance(trigger, PathTrigger) and trigger.missing:
            advice = path_advice(trigger.path, draft, lambda folder: self._history.files_in(folder, project))
        words = draft.advice.lower() if draft.stated or not trigger else ""
        quiet = draft.unproven or (trigger is not None and proven is None)
        return Lesson(
            make_id(project, trigger.describe() if trigger else "", words, subject, draft.claim),
            project, finding.detector, draft.claim, example.at, question(trigger), advice,
            trigger, draft.error, draft.fix, draft.portable_advice,
            everywhere=draft.everywhere and bool(draft.portable_advice),
            host=example.session.partition(":")[0] if draft.one_host else "",
            status=Status.SILENT if quiet else Status.ACTIVE,
            stated=draft.stated, subject=subject, slow=bool(bad and bad.call.seconds >= SLOW_SECONDS),
            examples=(example,), used_at=example.at,
        )  # fmt: skip

    def _for_whole_program(self, trigger: Trigger, project: str) -> CommandTrigger | None:
        """What one subcommand lacked, the others need too, if they have been seen with it."""
        if not isinstance(trigger, CommandTrigger) or not trigger.subcommand or trigger.having:
            return None
        if not trigger.without or not trigger.without[0].startswith("--"):
            return None
        uses = self._history.backtest(CommandTrigger(trigger.program, having=trigger.without), project)
        others = {
            command.name
            for it in uses.went_well
            for command in it.parsed().commands
            if command.program == trigger.program
        }
        return replace(trigger, subcommand=()) if len(others) > 1 else None

    def _speaks(self, trigger: Trigger, project: str) -> bool:
        """An active lesson has been weighed against each call since its backtest, so it needs no other."""
        known = self._lessons.under([trigger.key], project)
        return any(it.trigger == trigger and it.status is Status.ACTIVE for it in known)

    def _passes(self, trigger: Trigger, project: str, since: float) -> bool:
        return self._history.backtest(trigger, project, since).passed


def _is_what_was_mended(lesson: Lesson, finding: Finding) -> bool:
    """An edit may hold several known mistakes, of which only one was objected to."""
    trigger, rewrite = lesson.trigger, finding.rewrite
    if isinstance(trigger, CodeTrigger) and rewrite:
        before, after = (trigger.lines_in("\n".join(it), rewrite.path) for it in (rewrite.bad, rewrite.good))
        return len(after) < len(before) and not is_sweeping(rewrite)
    return lesson.claim is Claim.WISH and not (
        finding.remedy and finding.good and lesson.is_about(finding.good)
    )


def _guessed(lesson: Lesson, edit: ParsedCall, lessons: LessonIndex) -> bool:
    """Whether a principle has reached beyond the cases that anybody objected to."""
    sources = list(filter(None, map(lessons.get, lesson.targets(Relation.GENERALIZES))))
    return bool(sources) and not any(source.is_about(edit) for source in sources)


def _example(finding: Finding, session: str, at: float) -> Example:
    error = quote_error(finding.failed, 300) if finding.failed else ""
    reason = finding.said or finding.remark or error
    if rewrite := finding.rewrite:
        bad, good = ("\n".join(lines)[:_LONGEST_EXAMPLE] for lines in (rewrite.bad, rewrite.good))
        return Example(at, session, bad, "" if rewrite.undone else good, shorten(reason, 300), rewrite.path)
    bad, good = (
        part.text[:_LONGEST_EXAMPLE] if part else whole.excerpt if whole else ""
        for part, whole in ((finding.culprit, finding.bad), (finding.remedy, finding.good))
    )
    return Example(at, session, bad, good, shorten(reason, 300))
