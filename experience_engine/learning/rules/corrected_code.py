"""The agent rewrites a few of its lines after the person has named the code that should go or come.

Catches `datetime.now()` becoming `timezone.now()` after "everything here goes through timezone.now()".
Ignores a heading or a variable that is renamed on request.
"""

from __future__ import annotations

import posixpath
from dataclasses import replace
from pathlib import PurePosixPath

from experience_engine.core.episodes import Episode
from experience_engine.core.lessons import Example
from experience_engine.core.proposals import Proposal
from experience_engine.core.rewrites import Rewrite
from experience_engine.core.triggers import CodeTrigger
from experience_engine.learning.code_changes import CodeChange, code_change, is_own_name
from experience_engine.learning.parts import edits_of
from experience_engine.learning.rules.base import Past
from experience_engine.learning.statements import is_lasting, rule_sentences
from experience_engine.learning.wishes import may_correct, wish
from experience_engine.learning.wording import user_said

_COMMONPLACE = 3


def propose(episode: Episode, past: Past) -> Proposal | None:
    said, rewrite = episode.focus.person_words, episode.rewrite
    change = code_change(rewrite, said) if rewrite and may_correct(episode) else None
    if rewrite is None or change is None or is_own_name(change.trigger, past.history, episode.project):
        return None
    if not (change.is_named or _is_plausible(change, rewrite, said)):
        return None
    change = replace(change, trigger=_where_it_is_wrong(change.trigger, episode, rewrite.path))
    bad, good = edits_of(rewrite, episode.at)
    fixed = "" if rewrite.undone else "\n".join(rewrite.good)
    return replace(
        wish(episode, f"{change.advice} {user_said(said)}", change.trigger),
        portable_advice=change.advice,
        fix=change.fix,
        subject=change.subject,
        bad=bad,
        good=None if rewrite.undone else good,
        example=Example(episode.at, episode.session, "\n".join(rewrite.bad), fixed, said, rewrite.path),
        doubt=_doubt(change, episode, past),
    )


def _where_it_is_wrong(trigger: CodeTrigger, episode: Episode, path: str) -> CodeTrigger:
    """Code that the agent moved to another folder is wrong only in the part of the tree that it left."""
    moved = (part.call for part in episode.after if part.call and trigger.fires_on(part.call))
    folders = [posixpath.dirname(edited) for call in moved for edited in call.edits if edited[0] not in "/~"]
    if not folders or folders[0] == posixpath.dirname(path):
        return trigger
    depth = len(PurePosixPath(posixpath.commonpath([path, folders[0]])).parts)
    folder = "/".join(path.split("/")[:-1][: depth + 1])
    return replace(trigger, files=tuple(f"{folder}/{glob}" for glob in trigger.files)) if folder else trigger


def _is_plausible(change: CodeChange, rewrite: Rewrite, said: str) -> bool:
    """Whether code that was not named may be meant. An edit that is undone singles nothing out."""
    return change.is_swap and not rewrite.undone and (bool(change.fix) or _is_rule(said))


def _is_rule(said: str) -> bool:
    return is_lasting(said) or bool(rule_sentences(said))


def _doubt(change: CodeChange, episode: Episode, past: Past) -> str:
    is_rule = _is_rule(episode.focus.person_words)
    if not change.is_named and not (is_rule and change.is_swap):
        return "the message does not name the code, so the trigger is a guess"
    accepted = past.history.backtest(change.trigger, episode.project).went_well
    if len(accepted) >= _COMMONPLACE and not is_lasting(episode.focus.person_words):
        return "the same code has been accepted before, so it may be wrong only in that place"
    return ""
