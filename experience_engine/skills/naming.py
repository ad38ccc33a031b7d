"""Names a skill for what it does: in the words of a request that says so, or else by its steps."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from experience_engine.core import programs
from experience_engine.core.words import shorten
from experience_engine.skills.requests import cues_of

_NAME_WORDS = 10
_LONGEST_NAME = 80
_TASK_VERBS = """
    address analyse analyze answer apply archive audit back benchmark book bump cancel change clean close
    compare configure convert cut debug document download draft export find fix get handle import investigate
    list look make move open prepare profile read rebuild refactor refresh refund regenerate release rename
    render reply report reproduce resolve review roll rotate scan schedule seed send ship sign summarise
    summarize tag take translate triage upload wire write
"""
_VERBS = (
    frozenset(_TASK_VERBS.split()) | programs.CHANGING_VERBS | {"build", "check", "lint", "test", "verify"}
)
_BEGINS_OBJECT = frozenset({"a", "all", "an", "my", "our", "some", "the", "these", "this", "up"})
_STATEMENT = re.compile(
    r"(?i)\b(?:is|are|was|were|has|looks|seems)\b|^\w+(?:ed|ing|n't|\W+(?:fail|broke|error)\w*)\b"
)
_COURTESY = re.compile(
    r"(?i)^\W*(?:(?:ok(?:ay)?|yes|yeah|great|now|and|also|then|so|please|next|let'?s|let us|"
    r"(?:can|could|would) (?:you|we)|i(?: want| need| would like|'d like) (?:you )?to|help me)\b\W*)+"
)
_FILLER = re.compile(r"(?i) (?:please|for (?:me|that|this))\b")
_ONE_OCCASION = re.compile(r"\(.*?(?:\)|$)|https?://\S+|(?:\bin )?(?<!\w)[~.]*/\S+|(?<!\S)(?=\S*\d)\S*\w")
_CLAUSE_END = re.compile(r"[.?!:;](?:\s|$)|\s[-–—#]+\s|\.{3,}|[。？！]")


def name_of(requests: Sequence[str], cues: Collection[str], actions: Sequence[str]) -> str:
    """`actions` are the steps that set it apart from other tasks."""
    name = shorten(_best_order(requests, cues) or _by_steps(actions, cues), _LONGEST_NAME)
    return name[:1].upper() + name[1:]


def names_a_task(requests: Sequence[str], cues: Collection[str], actions: Sequence[str]) -> bool:
    """Whether the requests say what is wanted. "Approved" may come before any work at all."""
    about_steps = any(cue in cues for action in actions for cue in cues_of(action))
    return about_steps or len(cues) > 2 or bool(_best_order(requests, cues))


def _best_order(requests: Sequence[str], cues: Collection[str]) -> str:
    """Returns the imperative clause with most of the cues and least else. Empty if there is none."""
    sentences = [part for text in requests for part in _CLAUSE_END.split(_ONE_OCCASION.sub("", text))]
    clauses = [_trimmed(part) for text in sentences for part in dict.fromkeys((text, *text.split(",")))]

    def fit(clause: str) -> float:
        own = cues_of(clause)
        shared = sum(cue in cues for cue in own)
        wording = 0.5 * (len(own) > 1) + 0.01 * clauses.count(clause) - 0.02 * len(clause.split())
        return shared - 0.25 * (len(own) - shared) + wording

    relevant = (clause for clause in clauses if len(set(cues) & set(cues_of(clause))) >= len(cues) * 0.6)
    return max(filter(_is_order, relevant), key=fit, default="")


def _is_order(clause: str) -> bool:
    if not cues_of(clause) or _STATEMENT.search(clause):
        return False
    first, *rest = clause.lower().split()
    # The grammar here is English, so a request in another script is taken as it is.
    return first in _VERBS or not first.isascii() or not _BEGINS_OBJECT.isdisjoint(rest[:1])


def _by_steps(actions: Sequence[str], cues: Collection[str]) -> str:
    asked_for = [action for action in actions if not set(cues).isdisjoint(cues_of(action))]
    chosen = (asked_for or actions)[-2:]
    names = (action.removesuffix("()").rpartition("__")[2] for action in chosen)
    return f"{'Call' if chosen[0].endswith('()') else 'Run'} {' and '.join(names).replace(' run ', ' ')}"


def _trimmed(clause: str) -> str:
    plain = _FILLER.sub("", _COURTESY.sub("", re.sub(r"^\W+", "", clause)))
    if len(plain.split()) > _NAME_WORDS:
        plain = plain.partition(",")[0]
    words = [word.strip("`'\"?!:;") for word in re.sub(r"\s+,", ",", plain).split()[:_NAME_WORDS]]
    while words and not cues_of(words[-1]):
        words.pop()
    return " ".join(filter(None, words)).rstrip(".,")
