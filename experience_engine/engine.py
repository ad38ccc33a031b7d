"""The loop: events become lessons, lessons become advice, and what follows the advice becomes evidence."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from experience_engine.advice.advisor import Advisor
from experience_engine.advice.judge import Judge
from experience_engine.advice.ledger import Entry, Kind, Ledger
from experience_engine.advice.matching import Match, Matcher
from experience_engine.advice.step_judge import StepJudge
from experience_engine.advice.tally import Tallies, Tally
from experience_engine.core.actions import PersonAction
from experience_engine.core.calls import ParsedCall
from experience_engine.core.checkouts import Checkout, Checkouts
from experience_engine.core.episodes import Episode, Episodes
from experience_engine.core.events import DAY, Call, Event, Message, Project, Session
from experience_engine.core.history import History, Page
from experience_engine.core.lesson_index import UNTRIGGERED, LessonIndex
from experience_engine.core.lessons import Lesson, Mistake
from experience_engine.core.moments import Answer, Ask, Moment
from experience_engine.core.moves import Move, Moves
from experience_engine.evolution.evolver import Evolver, Run
from experience_engine.evolution.grouping import worth_embedding
from experience_engine.exchange.team_rules import TeamRules, TeamRulesRead
from experience_engine.hosts.base import Batch
from experience_engine.hosts.projects import find_project, project_at, remotes_of
from experience_engine.instructions.following import InstructionFiles, RulesRead
from experience_engine.learning.learner import Learned, Learner
from experience_engine.learning.trail import TRAIL_LENGTH
from experience_engine.learning.upgrade import verify_old_lessons
from experience_engine.memory.bus import EventBus
from experience_engine.owed.sessions import Sessions
from experience_engine.owed.work import Work
from experience_engine.providers.command import is_models_folder
from experience_engine.reflection.provider import Budget
from experience_engine.reflection.records import Job, Reflection, Spending
from experience_engine.reflection.reflector import Reflector
from experience_engine.search import documents
from experience_engine.search.finder import Finder
from experience_engine.search.semantic import SemanticIndex
from experience_engine.settings import Settings
from experience_engine.skills.casebook import Casebook
from experience_engine.skills.clusters import Cases
from experience_engine.skills.deliveries import Deliveries, Delivery
from experience_engine.skills.documents import of_cases, of_skills
from experience_engine.skills.open_tasks import OpenTask
from experience_engine.skills.records import Case, Skill
from experience_engine.storage.seen import Seen, SeenPage, hashes_of
from experience_engine.storage.store import Store
from experience_engine.workers.preparing import PreparedBatch, prepare

if TYPE_CHECKING:
    from experience_engine.providers.base import Embedder, Vectors

ADVISED = "advised"
"""The bus's event for a ledger entry that is new or has been judged. It carries `entry`."""


class Engine:
    """It has no clock and no thread. One writer at a time calls it, except for `advise` and `check`."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        embedder: Embedder | None = None,
        *,
        user: str = "default",
        writer: str = "",
        exists: Callable[[str], bool] = os.path.exists,
    ) -> None:
        self.store = store
        self.settings = settings
        self.bus = EventBus()
        self.pause: Callable[[], None] = lambda: None
        """Called between the small steps of long work. The daemon gives way to hooks in it."""
        self.lessons = store.record_set(
            "lesson", Lesson, LessonIndex(), unite=("evidence", "examples", "edges", "sources")
        )
        self.mistakes = store.record_set("mistake", Mistake)
        self.history = store.record_set("history", Page, History(), unite=("traces", "days"))
        self.ledger = store.record_set("ledger", Entry, Ledger())
        self.tallies = store.record_set("tally", Tally, Tallies(writer))
        self.seen = store.record_set("seen", SeenPage, Seen())
        self.sessions = store.record_set("work", Work, Sessions())
        self.cases = store.record_set("case", Case, Cases())
        self.skills = store.record_set("skill", Skill)

        self.finder = Finder(
            SemanticIndex(embedder, store.blob_store("vector"), settings, user) if embedder else None
        )
        self.finder.sources["lessons"] = lambda: documents.of_lessons(self.lessons)
        self.finder.sources["mistakes"] = lambda: documents.of_mistakes(self.mistakes)
        self.finder.sources["cases"] = lambda: of_cases(self.cases)
        self.finder.sources["skills"] = lambda: of_skills(self.skills)
        self.episodes = store.record_set("episode", Episode, Episodes())
        self.moves = store.record_set("move", Move, Moves())
        self.actions = store.record_set("action", PersonAction)
        self.checkouts = store.record_set("checkout", Checkout, Checkouts(writer))
        open_tasks, deliveries = (
            store.record_set("draft", OpenTask),
            store.record_set("delivery", Delivery, Deliveries()),
        )
        self.casebook = Casebook(self.cases, self.skills, open_tasks, self.lessons, deliveries)
        self.learner = Learner(
            self.lessons,
            self.mistakes,
            self.history,
            self.episodes,
            self.moves,
            self.casebook.origins_of,
        )
        self.matcher = Matcher(self.lessons, lambda: self.settings.guard, exists)
        self.advisor = Advisor(
            self.matcher,
            self.ledger,
            self.sessions,
            closeness=self.finder.closeness,
            offers=self.casebook.offer,
            end_of_turn=lambda: self.settings.end_of_turn,
            has_mcp=lambda host: host in self.settings.mcp_agents,
        )
        self.step_judge = StepJudge(self.lessons, self.ledger, self.sessions, self._announce)
        self.judge = Judge(self.lessons, self.ledger, self._announce)
        runs = store.record_set("evolution", Run)
        self.evolver = Evolver(self.lessons, self.mistakes, self.history, self.moves, runs)
        store.record_set("suspect", Mistake)
        store.record_set("job", Job)
        self.budget = Budget(store.record_set("spending", Spending), lambda: self.settings, writer)
        self.finder.after_purge.append(self.learner.requests.forget)
        self.finder.after_purge.append(self.sessions.clear)
        self.instructions = InstructionFiles(
            store.record_set("instructions", RulesRead),
            self.lessons,
            self.history,
            propose=self.learner.propose,
            allows=lambda project: self.settings.allows(project),
            writer=writer,
        )
        self.finder.after_purge.append(self.instructions.stop_watching)
        self.reflector = Reflector(
            reflections=store.record_set("reflection", Reflection),
            episodes=self.episodes,
            lessons=self.lessons,
            skills=self.skills,
            history=self.history,
            learner=self.learner,
            files=self.instructions,
            settings=lambda: self.settings,
        )
        self.team_rules = TeamRules(
            records=store.record_set("team rules", TeamRulesRead),
            lessons=self.lessons,
            propose=self.learner.propose,
            writer=writer,
        )

    def project_of(self, session: Session) -> Project | None:
        """None for one that the settings put out of bounds."""
        if is_models_folder(session.folder):
            return None
        project = find_project(session)
        if not self.settings.allows(project, session.folder):
            return None
        if self.settings.exclude and self.settings.excludes(remotes_of(project)):
            return None
        self.instructions.visit(project)
        return project

    def observe(self, batch: Batch, project: Project | None = None) -> list[Event]:
        """Learns from the events that are new, and returns them."""
        session = batch.session
        if not (project := project or self.project_of(session)):
            return []
        events = batch.events
        hashes = hashes_of(session, events)
        fresh = self._learn_new(session, project, hashes, lambda position: prepare(events[position], project))
        return [events[position] for position in fresh]

    def observe_prepared(self, batch: PreparedBatch) -> list[Message | ParsedCall]:
        """Does what `observe` does, with a batch that a worker has prepared."""
        if not (project := self.project_of(batch.session)):
            return []
        fresh = self._learn_new(batch.session, project, batch.hashes, batch.events.__getitem__)
        return [batch.events[position] for position in fresh]

    def _learn_new(
        self,
        session: Session,
        project: Project,
        hashes: list[bytes],
        event_at: Callable[[int], Message | ParsedCall],
    ) -> list[int]:
        """Learns from the events whose hashes are new, and returns their positions."""
        fresh = self.seen.admit_hashes(hashes)
        if fresh:
            self.checkouts.note(project)
        # After a restart or a fork, what came before is the background to what is new.
        known = hashes.index(hashes[fresh[0]]) if fresh else len(hashes)
        for position in range(known)[-TRAIL_LENGTH:]:
            self.learner.recall(session, event_at(position))
        faults = []
        for position in fresh:
            self.pause()
            try:
                event = event_at(position)
                self.learn(
                    session, project, event, event.call.at if isinstance(event, ParsedCall) else event.at
                )
            except Exception as fault:  # the others count as seen already, so they must have their turn
                faults.append(fault)
        if faults:
            raise faults[0]
        return fresh

    def learn(self, session: Session, project: Project, event: Message | ParsedCall, at: float) -> Learned:
        """Takes one message or call, already redacted and known to be new."""
        if isinstance(event, ParsedCall) and self.settings.excludes(event.places):
            return Learned()
        self.history.note_use(project.id, at)
        self.sessions.note_event(session, project.id, event)
        self.step_judge.observe_event(session, event)
        self.step_judge.close(at)
        if isinstance(event, ParsedCall):
            event.prompt = event.prompt or self.sessions.of(session).request_at(at)
            self.judge.observe(session, event)
        learned = self.learner.observe(session, project.id, event)
        for lesson, verdict in learned.verdicts:
            self.judge.note(session, lesson, verdict)
        self.evolver.promote_due(at)
        self.casebook.observe(session, project.id, event)
        for mistake in learned.mistakes:
            self.casebook.note(session, mistake)
        if learned.mistakes or learned.lessons:
            self.tallies.add(project.id, at, mistakes=len(learned.mistakes), lessons=len(learned.lessons))
        return learned

    def advise(self, ask: Ask, project: Project, now: float) -> list[Entry]:
        """What to tell the agent, which is in the ledger from now on."""
        self.checkouts.note(project)
        project = project_at(project, ask.call) if ask.call else project
        parsed = (
            ParsedCall(ask.call, project.root, self.sessions.of(ask.session).request) if ask.call else None
        )
        if parsed and self.settings.exclude and self.settings.excludes(parsed.places):
            return []
        self.sessions.note_hook(ask, parsed, project.id, now)
        self.step_judge.observe_hook(ask, parsed, now)
        entries = self.advisor.advise(ask, parsed, project, now)
        if ask.moment is Moment.BEFORE_CALL:
            self.tallies.add(project.id, now, calls=1, advised=bool(entries))
        elif ask.moment is Moment.SESSION_START and self.lessons.under([UNTRIGGERED], project.id):
            self.finder.warm()
        for entry in entries:
            self._announce(entry)
        return entries

    def check(self, call: Call, project: Project, now: float) -> list[Match]:
        """The lessons that a call would draw in a new session. Records nothing."""
        return self.matcher.before(
            ParsedCall(replace(call, cwd=call.cwd or project.root), project.root), project.id, now
        )

    def meanings(self) -> dict[str, Vectors]:
        """For `evolve`. A model makes this slow, so it is called apart, by a thread that is not writing."""
        lessons = worth_embedding(self.lessons)
        vectors = self.finder.vectors([documents.of_lesson(lesson).content for lesson in lessons])
        return {} if vectors is None else {one.id: row for one, row in zip(lessons, vectors, strict=True)}

    def evolve(self, now: float, meanings: Mapping[str, Vectors], *, dry_run: bool = False) -> list[Move]:
        plan = self.evolver.plan(now, meanings, self.settings.strategies, self.pause)
        if not dry_run:
            self.evolver.apply(plan)
            self.casebook.settle(now)
            self.casebook.evolve(self.settings.retention_days * DAY)
            self._drop_before(now - self.settings.retention_days * DAY)
        return plan.moves

    def tick(self, now: float) -> None:
        """Finishes what was waiting for time to pass."""
        self.judge.close(now)
        self.step_judge.close(now)
        self.sessions.drop_idle(now)
        self.casebook.settle(now)
        self.learner.close_episodes(now)
        verify_old_lessons(self.lessons, self.moves, self.learner.verifier, now)
        self.evolver.promote_due(now)

    def close(self) -> None:
        self.finder.close()
        self.store.close()

    def _drop_before(self, limit: float) -> None:
        self.history.drop_unused(limit)
        self.reflector.drop_before(limit)
        for episode in self.episodes:
            if episode.at < limit and not self.history.recent(episode.project, 1):
                self.episodes.remove(episode.id)
        for entry in self.ledger:
            if entry.at < limit:
                self.tallies.keep_counts_of(entry)
        for record_set in (self.ledger, self.evolver.moves, self.evolver.runs, self.casebook.deliveries):
            for record in record_set:
                if record.at < limit:
                    record_set.remove(record.id)

    def _announce(self, entry: Entry) -> None:
        self.bus.publish(ADVISED, entry=entry)


def answer_of(entries: list[Entry]) -> Answer:
    text = "\n".join(entry.text for entry in entries if entry.text)
    return Answer(text, refuses=any(entry.kind is Kind.REFUSAL for entry in entries))
