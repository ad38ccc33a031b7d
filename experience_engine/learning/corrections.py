"""The `user_correction` detector. It goes by parsed first, so it works in any language."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from experience_engine.core.calls import ParsedCall
from experience_engine.core.conditions import contains
from experience_engine.core.events import Message, Outcome
from experience_engine.core.guards import evades_guard
from experience_engine.core.lessons import Detector
from experience_engine.core.quoting import sentences
from experience_engine.core.shell import Command, parse, takes_value
from experience_engine.learning.bad_edits import rewritten_by
from experience_engine.learning.blame import another_go
from experience_engine.learning.findings import Finding, Trail, calls_back, is_person, last_spoke, remark_in

LONGEST_CORRECTION = 400
"""A longer message is a brief or a paste."""
LONGEST_RULE = 220
_FIRST_MOVES = 3

_RULE = re.compile(
    r"(?i)(?:(?:and|also|please|pls|ok|no|but|btw|note|remember|remember to|rule|important)\W+)*"
    r"(?:(?:in|for) (?:this|our) (?:repo|repository|project|codebase)\W+)?"
    r"(?:(?:(?:you|we) (?:should|must|need to) |we |make sure (?:to|you) )?"
    r"(?:always|never) (?!mind)\w+(?<!ed)\b"
    r"|(?:do not|don'?t) ever\b|from (?:now|here) on\b|going forward\b"
    r"|in (?:the )?future\W+(?:please|do|use))"
    r"|.*\b(?:from (?:now|here) on|going forward)\W*$"
)
_ASKS = re.compile(
    r"(?i)\W*(?:(?:ok|okay|and|also|now|so|hmm+|please)\W+)*"
    r"(?:(?:can|could|should|shall|do|would) (?:we|you)\b|let'?s\b|i(?:'d| \w+)? also\b|commit\b)"
)
_OBJECTS = re.compile(r"(?i)\W*(?:no|not|wrong|don'?t|use|stop|undo|revert)\b")
_FORBIDS = re.compile(r"\b(?:no|never|don'?t|do not|stop) (?:(?:run|use|running|using|more) )?`?([\w-]+)")
_EVERYDAY = frozenset({"add", "build", "check", "commit", "fix", "git", "go", "just", "make", "run", "test"})
"""Words that turn up in a sentence without being about a command."""
_SHORTEST_REMARK = 16
_ONE_OFF = re.compile(
    r"(?i)\b(?:for now|this time|this once|just this|(?:for|just) today|yet|this (?:pr|task|branch|one)|"
    r"not (?:so )?sure|let(?: me|'s) (?:look at|see|try))\b"
)


def user_correction(trail: Trail) -> Finding | None:
    """A person speaks or declines, and the agent's first move is to undo or redo its last work."""
    last, end = trail[-1], len(trail) - 1
    if isinstance(last, Message):
        return _stated_rule(trail, last) if is_person(last) else None
    spoke = last_spoke(trail, end)
    if spoke < 1 or not last.went_well or not (last.changes or last.acts):
        return None
    message = trail[spoke]
    assert isinstance(message, Message)
    moves = sum(bool(it.changes or it.acts) for _, it in calls_back(trail, end, spoke))
    if moves >= _FIRST_MOVES or len(message.text) > LONGEST_CORRECTION or _ONE_OFF.search(message.text):
        return None
    turn = last_spoke(trail, spoke)
    if last.changes:
        for _, bad, rewrite in rewritten_by(last, trail, spoke, turn):
            if not evades_guard(last, bad):
                found = Finding(Detector.USER_CORRECTION, bad, last, rewrite=rewrite, said=message.text)
                return replace(found, remark=remark_in(trail[spoke:end]))
        return None
    for bad in [it for _, it in calls_back(trail, spoke, turn) if it.acts][:_FIRST_MOVES]:
        if redone := _redone(bad, last, message.text):
            return redone
    return None


def standing_rule(text: str) -> str:
    """The sentence in which a person lays down how things are to be done from now on."""
    if len(text) > LONGEST_CORRECTION or "```" in text:
        return ""
    for sentence in sentences(text):
        plain = 12 <= len(sentence) <= LONGEST_RULE and sentence[-1] not in "?:"
        if plain and _RULE.match(sentence) and not _ONE_OFF.search(sentence):
            return sentence
    return ""


def only_asks(text: str) -> bool:
    """A question, a request or a bare yes may lead to rework, but does not say what was wrong."""
    if sum(it[-1] in "?？" for it in sentences(text)) > 1 and not _OBJECTS.match(text):
        return True
    telling = [it for it in sentences(text) if it[-1] not in "?？" and not _ASKS.match(it)]
    return sum(len(it.encode(errors="replace")) for it in telling) < _SHORTEST_REMARK and not _OBJECTS.match(
        text
    )


def _stated_rule(trail: Trail, message: Message) -> Finding | None:
    rule, end, said = standing_rule(message.text), len(trail) - 1, message.text.lower()
    if not rule and (len(said) > LONGEST_CORRECTION or _ONE_OFF.search(said) or not _FORBIDS.search(said)):
        return None
    for _, bad in calls_back(trail, end, last_spoke(trail, end)):
        for command in reversed(bad.acts):
            verb = (command.subcommand or (command.program,))[-1]
            named = contains(said, verb) or contains(said, command.name)
            if named if rule else _is_forbidden(command, said):
                return Finding(Detector.USER_CORRECTION, bad, culprit=command, said=message.text)
    return Finding(Detector.USER_CORRECTION, None, said=message.text) if rule else None


def _is_forbidden(command: Command, said: str) -> bool:
    """A word of the command comes straight after "we don't", or after a "no" if the program is named too."""
    words = {command.program, *command.flags, *command.args} - _EVERYDAY
    custom = re.findall(r"\bwe (?:never|don'?t|do not) ([\w-]+)", said)
    return not words.isdisjoint(_FORBIDS.findall(said) if contains(said, command.program) else custom)


def _redone(bad: ParsedCall, good: ParsedCall, said: str) -> Finding | None:
    """Running a command again with other operands is ordinary; the person must have named the change."""
    if bad.failure or evades_guard(good, bad):
        return None
    for culprit in bad.acts:
        if amended := _with_other_value(culprit, good, said):
            return Finding(Detector.USER_CORRECTION, bad, good, culprit, amended, said=said)
        remedy = another_go(culprit, good)
        if remedy is None or remedy.text == culprit.text:
            continue
        before, after = ({it.program, *it.flags, *it.wrappers, *it.subcommand} for it in (culprit, remedy))
        if culprit.program == remedy.program and culprit.subcommand != remedy.subcommand:
            before = after = set()  # the next step of the work, unless the first was stopped
        named = any(contains(said, word) for word in (before ^ after) - _EVERYDAY)
        stopped = bad.call.outcome is Outcome.DECLINED
        other_tool = culprit.program != remedy.program and culprit.subcommand and remedy.subcommand
        if named or (stopped and other_tool and not only_asks(said)):
            return Finding(Detector.USER_CORRECTION, bad, good, culprit, remedy, said=said)
    return None


def _with_other_value(bad: Command, good: ParsedCall, said: str) -> Command | None:
    """The bad command as it should have been, if the person named both values of one of its flags."""
    was = dict(pairwise(bad.args))
    given = (pair for it in good.acts if it.program == bad.program for pair in pairwise(it.args))
    for flag, value in given:
        old = was.get(flag, value)
        if takes_value(flag, "--") and old != value and contains(said, old) and contains(said, value):
            return parse(bad.text.replace(f"{flag} {old}", f"{flag} {value}"))[-1]
    return None
