"""Advice before a call, and what a caller reports afterwards."""

from __future__ import annotations

import time
import uuid
from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator, model_validator

from experience_engine import steering
from experience_engine.advice import ledger, wording
from experience_engine.advice.matching import MOST_LESSONS, Force
from experience_engine.advice.ranking import languages_of, score
from experience_engine.core import moments
from experience_engine.core.calls import ParsedCall
from experience_engine.core.errors import NotFoundError
from experience_engine.core.events import DAY, Call, CallKind, Outcome, Project, Session
from experience_engine.core.lessons import TRUSTED_AT, Lesson, Status, Tier, Verdict, make_id
from experience_engine.core.redact import redact
from experience_engine.engine import Engine
from experience_engine.exchange.node import COLLECTIONS
from experience_engine.exchange.principles import timestamp
from experience_engine.hosts import reported
from experience_engine.hosts.base import Batch
from experience_engine.hosts.calls import NO_RESULT, Result, build_call
from experience_engine.hosts.text import joined
from experience_engine.server.daemon import Daemon
from experience_engine.server.rest.callers import FromSession, folder_of
from experience_engine.server.rest.endpoints import Body, Endpoint, Name, Reply, Text

_UUID_LENGTH = 36
_CHANGING = (CallKind.SHELL, CallKind.EDIT, CallKind.WRITE)


class Intercept(FromSession):
    tool_name: Name
    tool_input: dict[str, Any] = Field(default_factory=dict)
    cwd: Text = ""


class Surfaced(Reply):
    collection: str
    id: str
    solution: str
    domain: str | None
    project_slug: str | None
    scope: None
    created_at: str
    last_hit_at: str | None
    hit_count: int
    ignore_count: int
    superseded: bool


class Intercepted(Reply):
    suggestions: str | None
    has_suggestions: bool
    surfaced_ids: list[Surfaced]
    route: None


class PostTool(Intercept):
    tool_output: JsonValue = Field(default="", description="Text, a list of text parts, or an object.")
    output: JsonValue = ""
    result: JsonValue = ""
    surfaced_ids: list[dict[str, Any]] = Field(default_factory=list)


class Hint(Reply):
    collection: str
    id: str


class Reconciled(Reply):
    touched: list[Hint]
    pending: list[Hint]
    implicit_unused: list[Hint]
    expired: list[Hint]


class Posted(Reply):
    ok: bool
    reconcile: Reconciled
    judge_queued: bool
    tool_outcome: Literal["success", "error"] | None


class Feedback(Body):
    point_id: Name
    collection: Name
    verdict: Literal["FOLLOWED", "IGNORED", "IRRELEVANT"] | None = None
    followed: bool | None = None
    reason: Literal["wrong_repo", "wrong_language", "wrong_task", "stale_rule"] | None = None

    @field_validator("verdict", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().upper() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _complete(self) -> Feedback:
        if self.verdict is None and self.followed is None:
            raise ValueError("verdict is required")
        if self.verdict == "IRRELEVANT" and not self.reason:
            raise ValueError("reason is required with IRRELEVANT")
        return self


class Noted(Reply):
    ok: bool
    resolved_id: str
    verdict: str
    reason: str = ""


def intercept(daemon: Daemon, body: Intercept) -> Intercepted:
    """Gives what an agent should know before a call. It never refuses one."""
    engine, now = daemon.engine, time.time()
    session, call = _read_call(engine, body, uuid.uuid4().hex, now)
    project = _project_of_call(engine, session, call, now)
    entries: list[ledger.Entry] = []
    if project and not daemon.is_paused:
        asking = moments.Ask(moments.Moment.BEFORE_CALL, session, call, may_refuse=False)
        entries = engine.advise(asking, project, now)
        entries += _offer_lessons_of_file(engine, session, call, project, entries, now)
    lessons = filter(None, (engine.lessons.get(entry.subject) for entry in entries))
    return Intercepted(
        suggestions="\n---\n".join(entry.text for entry in entries) or None,
        has_suggestions=bool(entries),
        surfaced_ids=[_surfaced(lesson, project.id) for lesson in lessons] if project else [],
        route=None,
    )


def post_tool(daemon: Daemon, body: PostTool) -> Posted:
    """Reports how a call went. The engine learns from it, and judges its advice by it."""
    engine, now = daemon.engine, time.time()
    given = body.tool_output or body.output or body.result
    output = given if isinstance(given, dict) else joined(given)
    kind = reported.request_of("", now, body.tool_name, body.tool_input, "").kind
    result = reported.result_of(kind, output)
    # Calls that name no session are one for the day, or each would count as a confirmation of its own.
    session, call = _read_call(engine, body, make_id(body.cwd, str(now // DAY)), now, result)
    daemon.write_derived(lambda engine: engine.observe(Batch(session, [call])))
    project = engine.project_of(session)
    parsed = ParsedCall(call, project.root if project else session.folder)
    touched: list[Hint] = []
    pending: list[Hint] = []
    for lesson in filter(None, (engine.lessons.get(str(hint.get("id"))) for hint in body.surfaced_ids)):
        fired = any(trigger.fires_on(parsed) for trigger in (lesson.trigger, lesson.fix) if trigger)
        (touched if fired else pending).append(Hint(collection=COLLECTIONS[lesson.tier], id=lesson.id))
    failed = result.outcome is Outcome.FAILED or reported.reads_as_error(output)
    outcome: Literal["success", "error"] = "error" if failed else "success"
    return Posted(
        ok=True,
        reconcile=Reconciled(touched=touched, pending=pending, implicit_unused=[], expired=[]),
        judge_queued=bool(body.surfaced_ids),
        tool_outcome=outcome if kind in _CHANGING else None,
    )


def feedback(daemon: Daemon, body: Feedback) -> Noted:
    """Rates a lesson: FOLLOWED confirms it, `stale_rule` silences it, and anything else is ignoring it."""
    word = body.verdict or ("FOLLOWED" if body.followed else "IGNORED")
    verdict = Verdict.CONFIRMED if word == "FOLLOWED" else Verdict.IGNORED
    if word == "IRRELEVANT" and body.reason == "stale_rule":
        verdict = Verdict.REFUTED
    try:
        id = daemon.write(lambda engine: steering.feedback(engine, body.point_id, verdict, time.time())).id
    except NotFoundError:
        if len(body.point_id) < _UUID_LENGTH:
            raise
        id = body.point_id  # an old client resends what fails, and this lesson is gone
    return Noted(ok=True, resolved_id=id, verdict=word, **({"reason": body.reason} if body.reason else {}))


def _read_call(
    engine: Engine, body: Intercept, session_id: str, now: float, result: Result = NO_RESULT
) -> tuple[Session, Call]:
    call = build_call(
        reported.request_of(uuid.uuid4().hex, now, body.tool_name, body.tool_input, body.cwd), result
    )
    path = next(iter((*(change.path for change in call.changes), *call.paths)), "")
    folder = body.cwd or call.cwd or folder_of(engine, path)
    if not folder and not engine.settings.allows(Project("", ""), path):
        folder = path  # so that a file in an excluded folder is not taken for one that is nowhere
    return body.session(folder, session_id), call


def _project_of_call(engine: Engine, session: Session, call: Call, now: float) -> Project | None:
    """Finds the call's project. With no folder to go by, it is the project whose lesson matches best."""
    project = engine.project_of(session)
    if project is None or session.folder:
        return project
    parsed = ParsedCall(call, "")
    projects = {
        id for id in {lesson.project for lesson in engine.lessons} if engine.settings.allows(Project(id, ""))
    }
    matches = (match for id in projects for match in engine.matcher.before(parsed, id, now))
    lessons = [match.lesson for match in matches if match.force is not Force.SILENT]
    lessons += [lesson for lesson in _lessons_of_file(engine, parsed) if lesson.project in projects]
    best = max(
        lessons, key=lambda lesson: (not lesson.everywhere, score(lesson, now), lesson.id), default=None
    )
    return Project(best.project, "") if best and not best.everywhere else project


def _lessons_of_file(engine: Engine, parsed: ParsedCall) -> list[Lesson]:
    """Finds the trusted lessons learned on a file, for an edit that does not say what it writes."""
    if len(parsed.changes) != 1 or parsed.changes[0].new or parsed.changes[0].old:
        return []
    path = parsed.changes[0].path

    def taught_there(lesson: Lesson) -> bool:
        own = (example.path for example in lesson.examples if example.path)
        return any(seen == path or (not parsed.root and path.endswith(f"/{seen}")) for seen in own)

    return [lesson for lesson in engine.lessons if taught_there(lesson) and _is_trusted(lesson)]


def _is_trusted(lesson: Lesson) -> bool:
    """Whether it is active, and is pinned, promoted or due for promotion."""
    proven = lesson.tier is not Tier.LESSON or len(lesson.times(Verdict.CONFIRMED)) >= TRUSTED_AT
    return lesson.status is Status.ACTIVE and (proven or lesson.pinned)


def _offer_lessons_of_file(
    engine: Engine, session: Session, call: Call, project: Project, said: list[ledger.Entry], now: float
) -> list[ledger.Entry]:
    """Enters a file's lessons in the ledger as offers. Those are not judged, because no trigger has fired."""
    parsed = ParsedCall(call, project.root)
    heard = {entry.subject for entry in engine.ledger.of_session(session.key)}
    new = [
        lesson
        for lesson in _lessons_of_file(engine, parsed)
        if lesson.project == project.id and lesson.id not in heard
    ]
    entries = [
        ledger.Entry(
            id=make_id(session.key, lesson.id, repr(now)),
            project=project.id,
            at=now,
            kind=ledger.Kind.OFFER,
            session=session.key,
            agent="",
            subject=lesson.id,
            text=wording.reminder(lesson, project.id),
            call=redact(parsed.edits[0]),
        )
        for lesson in sorted(new, key=lambda lesson: -score(lesson, now))[: MOST_LESSONS - len(said)]
    ]
    for entry in entries:
        engine.ledger.put(entry)
    if entries and not said:
        engine.tallies.add(project.id, now, advised=1)
    return entries


def _surfaced(lesson: Lesson, project: str) -> Surfaced:
    confirmed = lesson.times(Verdict.CONFIRMED)
    return Surfaced(
        collection=COLLECTIONS[lesson.tier],
        id=lesson.id,
        solution=lesson.advice_in(project),
        domain=", ".join(sorted(languages_of(lesson))) or None,
        project_slug=lesson.project.rpartition("/")[2] or None,
        scope=None,
        created_at=timestamp(lesson.created_at),
        last_hit_at=timestamp(max(confirmed)) if confirmed else None,
        hit_count=len(confirmed),
        ignore_count=len(lesson.times(Verdict.IGNORED)),
        superseded=lesson.status is Status.SUPERSEDED,
    )


endpoints = [
    Endpoint("POST", "/api/intercept", intercept),
    Endpoint("POST", "/api/posttool", post_tool),
    Endpoint("POST", "/api/feedback", feedback, may_be_missing=True),
]
