"""Operations on a team's rules file."""

from __future__ import annotations

import os
import time

from experience_engine import steering, views
from experience_engine.core.actions import ActionKind
from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import Project, Session
from experience_engine.core.lessons import Lesson, Status
from experience_engine.engine import Engine
from experience_engine.exchange import rules_file
from experience_engine.exchange.rules_file import RULES_FILE, Rule
from experience_engine.exchange.screening import objection_to_rule
from experience_engine.exchange.team_rules import rule_from
from experience_engine.server.control.operations import operations
from experience_engine.server.daemon import Daemon
from experience_engine.server.team_rules import rules_watcher


def team_rules(daemon: Daemon, folder: str) -> object:
    """Lists the last good rules of the folder's project, each with how it stands here."""
    project = _project_at(daemon, folder)
    state = daemon.write(lambda engine: rules_watcher(daemon).take_in(project))
    engine, now = daemon.engine, time.time()
    read = engine.team_rules.last_read(project.id)
    lines = {rule.key: rule.line for rule in state.rules}
    keys = sorted(read.lessons, key=lambda key: lines.get(key, 0))
    lessons = filter(None, (engine.lessons.get(read.lessons[key]) for key in keys))
    differing = engine.team_rules.differing(project, state.rules)
    return {
        "file": os.path.join(project.root, RULES_FILE),
        "fault": state.fault,
        "rules": [
            views.summary(lesson, now)
            | {
                "version": steering.version_of(lesson),
                "objection": objection_to_rule(lesson.advice, lesson.triggers),
                "in_file": differing[lesson.id].advice if lesson.id in differing else None,
            }
            for lesson in lessons
        ],
        "left_out": [{"line": lines.get(key, 0), "reason": reason} for key, reason in read.left_out.items()],
    }


def trust_rules(daemon: Daemon, versions: dict[str, str]) -> object:
    """Accepts the rules with these ids, if each is still as the person saw it."""

    def trust(engine: Engine) -> list[Lesson]:
        lessons = [steering.find(engine, id, version) for id, version in versions.items()]
        return [steering.accept(engine, lesson.id, time.time()) for lesson in lessons]

    return [views.summary(lesson, time.time()) for lesson in daemon.write(trust)]


def export_rules(daemon: Daemon, folder: str, ids: tuple[str, ...] = (), everything: bool = False) -> object:
    """Writes lessons to the project's file. If a named one cannot go, nothing is written."""
    project = _project_at(daemon, folder)

    def export(engine: Engine) -> views.Json:
        before = rules_file.read(project.root)
        in_file = rules_file.parse(before)
        rules_watcher(daemon).take_in(project)
        named = [steering.find(engine, id) for id in ids]
        chosen = named or _unnamed(engine, project.id, everything) + _edited(engine, project, in_file)
        rules, skipped = _rules_from(chosen, project)
        if skipped and named:
            raise ExperienceError(f"Nothing was exported. {' '.join(skipped)}")
        read = engine.team_rules.last_read(project.id)
        added = [
            (rule, [key for key in read.lessons if read.lessons[key] == id]) for id, rule in rules.items()
        ]
        after = rules_file.with_rules(before, added) if added else before
        if after != before:
            _write(project.root, after)
        rules_watcher(daemon).take_in(project, {rule.key: id for id, rule in rules.items()})
        return {
            "file": os.path.join(project.root, RULES_FILE),
            "written": [
                {"id": id, "advice": rule.advice}
                for id, rule in rules.items()
                if rule.key not in read.lessons
            ],
            "unchanged": sum(rule.key in read.lessons for rule in rules.values()),
            "skipped": skipped,
        }

    return daemon.write(export)


def _project_at(daemon: Daemon, folder: str) -> Project:
    if not (project := daemon.engine.project_of(Session("", "", folder))):
        raise ExperienceError("This project is left out by `exclude` or `team_projects`, so it has no rules.")
    return project


def _unnamed(engine: Engine, project: str, everything: bool) -> list[Lesson]:
    """Chooses the project's active lessons: all, or the person's own. Those of other files stay there."""
    found = [
        lesson
        for lesson in engine.lessons
        if lesson.project == project and lesson.status is Status.ACTIVE and not lesson.file
        if everything or lesson.is_personal
    ]
    return sorted(found, key=lambda lesson: (lesson.advice.lower(), lesson.id))


def _edited(engine: Engine, project: Project, in_file: list[Rule]) -> list[Lesson]:
    """Finds the file's rules that the person has changed, and not those that evidence has narrowed."""
    edited = {action.lesson for action in engine.actions if action.kind is ActionKind.EDITED}
    ids = [id for id in engine.team_rules.differing(project, in_file) if id in edited]
    lessons = filter(None, map(engine.lessons.get, ids))
    return [lesson for lesson in lessons if lesson.file == RULES_FILE and lesson.status is Status.ACTIVE]


def _rules_from(lessons: list[Lesson], project: Project) -> tuple[dict[str, Rule], list[str]]:
    """Returns the rules by their lessons' ids, and why each other lesson gave none."""
    rules, skipped = {}, []
    for lesson in lessons:
        try:
            rules[lesson.id] = rule_from(lesson, project)
        except ExperienceError as error:
            skipped.append(str(error))
    return rules, skipped


def _write(root: str, text: str) -> None:
    """Replaces the file whole, so that a failure leaves the old one."""
    path = rules_file.path_in(root).resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("xb") as stream:
            stream.write(text.encode())
        draft.chmod(path.stat().st_mode if path.exists() else 0o644)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise ExperienceError(f"{path} cannot be written ({error.strerror}). Nothing was exported.") from None


routes = operations(team_rules, trust_rules, export_rules)
