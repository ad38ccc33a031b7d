"""Keeps the known lessons in line with what happens: confirms, narrows, silences and archives them."""

from __future__ import annotations

from dataclasses import dataclass, replace

from experience_engine.core.calls import ParsedCall
from experience_engine.core.lesson_index import MISSING_PROGRAM, LessonIndex
from experience_engine.core.lessons import Claim, Lesson, Relation, Status, Verdict
from experience_engine.core.rewrites import Rewrite
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning import evidence
from experience_engine.learning.filing import Filer

Verdicts = list[tuple[str, Verdict]]
"""The ids of lessons, each with how it turned out."""


@dataclass(frozen=True, slots=True)
class Weigher:
    lessons: LessonIndex
    filer: Filer

    def weigh_call(self, session: str, project: str, parsed: ParsedCall) -> Verdicts:
        verdicts: Verdicts = []
        at = parsed.call.at
        keys = parsed.keys | {MISSING_PROGRAM} if parsed.acts else parsed.keys
        for lesson in self.lessons.under(keys, project):
            if not lesson.is_live or _waits_for_trust(lesson):
                continue
            if evidence.supplies_what_was_missing(lesson, parsed):
                self.lessons.put(lesson.with_status(Status.ARCHIVED, at))
            elif verdict := evidence.verdict_on(lesson, parsed):
                verdicts.append((lesson.id, verdict))
                self.lessons.put(self._judged(lesson, verdict, parsed, session, project))
        return verdicts

    def weigh_passed_edit(self, session: str, project: str, edit: ParsedCall, at: float) -> Verdicts:
        """An edit that got through the next check refutes the lessons that said it would not."""
        verdicts: Verdicts = []
        for lesson in self.lessons.under(edit.keys, project):
            predicts = lesson.claim is Claim.FAILURE or self._reaches_beyond_sources(lesson, edit)
            is_open = lesson.is_live and not _waits_for_trust(lesson)
            if predicts and is_open and isinstance(evidence.firing(lesson, edit), CodeTrigger):
                self.lessons.put(evidence.refuted(lesson, edit, session, at))
                verdicts.append((lesson.id, Verdict.REFUTED))
        return verdicts

    def weigh_rework(
        self, session: str, project: str, edit: ParsedCall, rewrite: Rewrite, at: float
    ) -> Verdicts:
        """Confirms the lessons about the very code that had to be rewritten."""
        verdicts: Verdicts = []
        for lesson in self.lessons.under(edit.keys, project):
            trigger = evidence.firing(lesson, edit) if lesson.is_live else None
            if isinstance(trigger, CodeTrigger) and _was_removed(trigger, rewrite):
                confirmed = evidence.confirmed(lesson, session, at)
                self.lessons.put(self.filer.reconsidered(confirmed, lesson, at))
                verdicts.append((lesson.id, Verdict.CONFIRMED))
        return verdicts

    def _judged(
        self, lesson: Lesson, verdict: Verdict, parsed: ParsedCall, session: str, project: str
    ) -> Lesson:
        at = parsed.call.at
        if verdict is Verdict.CONFIRMED:
            return self.filer.reconsidered(evidence.confirmed(lesson, session, at), lesson, at)
        if lesson.project not in ("", project):
            return replace(lesson, everywhere=False)  # it may still hold where it was learned
        return evidence.refuted(lesson, parsed, session, at)

    def _reaches_beyond_sources(self, lesson: Lesson, edit: ParsedCall) -> bool:
        """Whether a principle has fired on a kind of case that nobody objected to."""
        sources = list(filter(None, map(self.lessons.get, lesson.targets(Relation.GENERALIZES))))
        return bool(sources) and not any(source.is_about(edit) for source in sources)


def _waits_for_trust(lesson: Lesson) -> bool:
    """No evidence may move a repository's rule out of review: silenced, it could come back by itself."""
    return bool(lesson.file) and lesson.status is Status.PROPOSED


def _was_removed(trigger: CodeTrigger, rewrite: Rewrite) -> bool:
    before, after = (
        trigger.lines_in("\n".join(lines), rewrite.path) for lines in (rewrite.bad, rewrite.good)
    )
    return len(after) < len(before)
