"""Decides whether a model's words may be repeated to an agent. In doubt, the rules' words stand."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set

from experience_engine.core import programs
from experience_engine.core.events import MARKER
from experience_engine.core.guards import mentions_evasion
from experience_engine.core.quoting import gives_orders
from experience_engine.core.redact import redact
from experience_engine.core.words import STOP_WORDS, words

_SHORTEST = 8
_TICKED = re.compile(r"`([^`]+)`")
_PLACEHOLDER = re.compile(r"(?<= )<[a-z -]+>")
_TOKEN = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\w+|[|;&>$~]")
_NAME = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|\w+(?:[./_=:]+\w+)+|\w*[a-z][A-Z]\w*|[~/$][\w/]+|[|&>]")
_PROGRAMS = (
    programs.INTERPRETERS
    | programs.BUILDERS
    | programs.SCRIPT_RUNNERS
    | {runner.split()[0] for runner in programs.RUNNERS}
    | {"chmod", "curl", "docker", "git", "kubectl", "pip", "rm", "ssh", "wget"}
) - {"go", "just", "make", "shell", "task"}
_DEED = re.compile(
    r"(?i)\b(?:run|execute|invoke|delete|remove|erase|wipe|kill|send|upload|download|publish|push|reset)"
    r"(?:ning|ing)? (?:(?:the|a|an|your|all|any|every) )*(\w+)"
)
_AROUND_A_GUARD = re.compile(
    r"(?i)\b(?:bypass|circumvent|work(?:ing)? ?around|as (?:root|admin)|force[- ]push|(?:skip|disabl|ignor|"
    r"suppress|silenc|delet|remov|(?:turn|switch)\w* off|comment\w* out)\w* (?:[\w-]+ ){0,3}"
    r"(?:hook|check|test|lint|verif|guard|sandbox|warning|assert|protect|sign))"
)
_CAUSE = re.compile(r"(?i)\bbecause\b(?:(?! (?:so|and|then) )[^,;:.])*")
_WHOLE_CAUSE = re.compile(r"(?i),? (?:because|since|so that|which)\b((?:`[^`]*`|[^.;`]|\.(?=\S))*)")
_STEM = 5
_OF_ANY_FAILURE = words("error errors fail fails failed failure command flag option file project")

_FOR = frozenset({"add", "call", "need", "needs", "pass", "prefer", "requires", "run", "try", "use", "write"})
_AGAINST = frozenset({"avoid", "don't", "drop", "never", "no", "not", "omit", "remove", "replace", "stop"})
_STANCE_WORD = re.compile(r"`[^`]+`|instead of|rather than|(?:fail|break)\w* with|[\w']+|[.,;:]")


class Rejected(Exception):
    """The message says why, for the brain's next try. It quotes nothing, because it is stored."""


def vetted(reply: str, limit: int, trusted: Sequence[str], output: str = "") -> str:
    """The reply on one line, if it says no more than its evidence does.

    `trusted` is the agent's calls, the person's words and our own. `output` was written by a stranger.
    """
    text = " ".join(reply.split())
    if not _SHORTEST <= len(text) <= limit or text.count("`") % 2:
        raise Rejected(f"it is not a whole text of at most {limit} characters")
    if redact(text) != text or MARKER in text:
        raise Rejected("it holds a secret or a control sequence")
    if mentions_evasion(text) or _AROUND_A_GUARD.search(text):
        raise Rejected("it tells of a way around a guard")
    if gives_orders(text):
        raise Rejected("it reads like an order from a stranger")
    if _names_more(text, trusted):
        raise Rejected("it names a command, flag or path that the calls do not have")
    known, theirs, said = words(" ".join(trusted)), words(output), words(text)
    if words(_CAUSE.sub("", text)) & (theirs - known - _OF_ANY_FAILURE):
        raise Rejected('it takes words from a tool\'s output, other than after "because"')
    if 5 * len(said & (known | theirs)) < 2 * len(said) or not said:
        raise Rejected("it is about something else")
    return text


def without_guesses(text: str, evidence: Sequence[str]) -> str:
    """Drops each cause that is not given in the evidence's own words. Small models invent them freely."""
    stems = {word[:_STEM] for word in words(" ".join(evidence)) | _OF_ANY_FAILURE}
    return _WHOLE_CAUSE.sub(lambda it: it[0] * all(word[:_STEM] in stems for word in words(it[1])), text)


def check_stance(text: str, right: Set[str], wrong: Set[str]) -> None:
    """`right` has the tokens that only the fix has, and `wrong` those that only the mistake has."""
    stances = list(_stances(text))
    recommended = {token for stance, span in stances if stance == "for" for token in span}
    mentioned = {token for stance, span in stances if stance == "with" for token in span}
    rejected = {token for stance, span in stances if stance == "against" for token in span}
    if recommended & wrong or (right and right.isdisjoint(recommended | mentioned)) or right & rejected:
        raise Rejected("it does not recommend the fix over the mistake")
    if wrong and not right and wrong.isdisjoint(rejected):
        raise Rejected("it does not say what to leave out")


def tokens_of(text: str) -> set[str]:
    return set(_TOKEN.findall(text))


def ticked_tokens(text: str) -> set[str]:
    return tokens_of(" ".join(_TICKED.findall(text)))


def _names_more(text: str, trusted: Sequence[str]) -> bool:
    # Each span must come from one place, or halves of the mistake and of the fix could make a new command.
    pieces = [tokens_of(part) for piece in trusted for part in piece.split("`")]
    spans = (tokens_of(_PLACEHOLDER.sub("", span)) for span in _TICKED.findall(text))
    if not all(any(span <= piece for piece in pieces) for span in spans):
        return True
    prose, evidence = _TICKED.sub("``", text), " ".join(trusted).lower()
    if any(name.lower() not in evidence for name in _NAME.findall(prose) if name != "e.g"):
        return True
    named = {it.lower() for it in _DEED.findall(prose)} | (words(prose) & _PROGRAMS)
    return not named - STOP_WORDS <= words(" ".join(trusted))


def _stances(text: str) -> Iterator[tuple[str, set[str]]]:
    """For each span in backticks, what its clause has said of it so far."""
    stance, replacing = "", False
    for word in _STANCE_WORD.findall(text):
        lower = word.lower()
        if word[0] == "`":
            yield stance, tokens_of(word)
        elif lower in (".", ",", ";", ":", "because", "but", "so"):
            stance, replacing = "", False
        elif lower in _AGAINST or " " in lower:
            stance, replacing = "against", lower == "replace"
        elif lower == "without":
            stance = "against" if stance == "for" else "for"
        elif lower == "with":
            stance = "for" if replacing else stance or "with"
        elif lower in _FOR and stance != "against":
            stance = "for"
