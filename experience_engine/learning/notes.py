"""Lessons from words alone: a rule that the user dictates, or a story of what went wrong."""

from __future__ import annotations

import re

from experience_engine.core.errors import ExperienceError
from experience_engine.core.events import MARKER
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.lessons import Claim, Detector, Example, Lesson, make_id
from experience_engine.core.quoting import gives_orders, sentences
from experience_engine.core.redact import redact
from experience_engine.core.shell import parse
from experience_engine.core.triggers import CodeTrigger, CommandTrigger, Trigger
from experience_engine.core.words import shorten, terms
from experience_engine.learning.wording import question

LONGEST_NOTE = 1000

_AGAINST = r"(?i:\b(?:never|not|don'?t(?: ever)?|avoid|stop|no more|no longer|instead of|rather than))"
_FORBIDDEN_CODE = re.compile(rf"{_AGAINST}(?: (?:use|using|run|call|do))? `([^`]+)`")
_FORBIDDEN_PROGRAM = re.compile(
    rf"{_AGAINST} (?:use |using |run )?"
    r"((?:npm|npx|yarn|pnpm|pip3?|sudo)\b|(?:git|docker|terraform|kubectl|gh|cargo) [a-z-]+(?: -[\w-]+)*)"
)
_REJECTED = re.compile(rf"{_AGAINST}\b([^.;,:]*)")
_REPLACES = re.compile(r"(?i)\b(?:instead|rather than|no longer|no more|any ?more|stop|now)\b|, not\b")
_SPELLINGS = {"--force": "any:--force|-f"}
_TRIED = re.compile(r"(?i)\b(?:tried|used|attempted|ran|added|called|wrote|set|registered|changed)\b")
_HELPED = re.compile(
    r"(?i)\b(?:because|since|after|past|around|bypass\w*|to (?:avoid|fix|skip)|worked|fixed)\b"
)
_WENT_WRONG = re.compile(
    r"(?i)\b(?:caus\w+|fail\w*|broke\w*|crash\w*|corrupt\w*|error\w*|exception|leak\w*|hang\w*|hung|"
    r"did(?: not|n't) work|timed out|wrong|deadlock\w*)\b"
)


def note(text: str, project: str, now: float, trigger: Trigger | None = None) -> Lesson:
    """With no project it holds everywhere."""
    if not text.strip() or len(text) > LONGEST_NOTE:
        raise ExperienceError(f"A rule needs between 1 and {LONGEST_NOTE:,} characters. Give one sentence.")
    text = shorten(redact(text), LONGEST_NOTE)
    trigger = trigger or trigger_in(text)
    return Lesson(
        make_id(project, "note", text.lower()), project, Detector.NOTE, Claim.WISH, now, question(trigger),
        text, trigger, portable_advice=text, everywhere=not project, stated=True, used_at=now,
    )  # fmt: skip


def from_prose(text: str, project: str, now: float) -> Lesson | None:
    """For an account that names both what was tried and what went wrong."""
    told = [it for it in sentences(redact(text[:20_000])) if _may_be_retold(it)]
    start = next((at for at, sentence in enumerate(told) if _TRIED.search(sentence)), len(told))
    story = shorten(" ".join(told[start : start + 3]), 300)
    if not _WENT_WRONG.search(story):
        return None
    return Lesson(
        make_id(project, "prose", story.lower()), project, Detector.ERROR_FIX, Claim.FAILURE, now,
        shorten(told[start], 120), story, portable_advice=story, everywhere=not project,
        examples=(Example(now, "", told[start], reason=story),), used_at=now,
    )  # fmt: skip


def _may_be_retold(sentence: str) -> bool:
    """A way around a guard may be named as what went wrong, and never as what helped."""
    wrong = _WENT_WRONG.search(sentence)
    rest = sentence[wrong.start() :] if wrong and not _HELPED.search(sentence) else sentence
    return not (MARKER in sentence or gives_orders(sentence) or mentions_evasion(rest))


def trigger_in(rule: str) -> Trigger | None:
    """For a rule that spells out what it forbids."""
    found = _FORBIDDEN_CODE.search(rule) or _FORBIDDEN_PROGRAM.search(rule)
    if not found:
        return None
    if re.fullmatch(r"[\w.:@]+\(\)?|[\w:@]*[A-Z][\w.:<>]*", found[1]):
        return CodeTrigger((found[1].rstrip("()"),))
    is_command = re.match(r"[a-z][\w-]*(?: |$)", found[1]) and _is_simple(found[1])
    excuse = re.match(r" (?:without|unless (?:\w+ ){0,3}) ?`([^` ]+)`", rule[found.end() :])
    return command_trigger(found[1], excuse.groups() if excuse else ()) if is_command else None


def command_trigger(line: str, without: tuple[str, ...] = ()) -> CommandTrigger:
    """Fires on any command that has all that `line` has."""
    if not _is_simple(line):
        raise ExperienceError(f"{line!r} is not one simple command. Give one, such as 'git push --force'.")
    command = next(it for it in parse(line) if it.program)
    rest = tuple(_SPELLINGS.get(arg, arg) for arg in command.args if arg not in command.subcommand)
    return CommandTrigger(command.program, command.subcommand, rest, without)


def _is_simple(line: str) -> bool:
    return sum(bool(command.program) and not command.wraps for command in parse(line)) == 1


def reverses(new: str, old: str) -> bool:
    """Whether the new words reject what the old ones recommend."""
    rejected = terms(" ".join(_REJECTED.findall(new)))
    recommended = terms(_REJECTED.sub("", old))
    shared = rejected & recommended
    # Two rules about one thing can both stand, unless the new one says that it takes the other's place.
    replaces = _REPLACES.search(new) or len(shared) >= 0.8 * len(recommended)
    return bool(shared and replaces) and len(shared) >= max(min(2, len(rejected)), len(rejected) / 2)
