"""Reads a turn's messages: what a person asks for or waves off, and whether the agent ends on a question."""

from __future__ import annotations

import re
from collections.abc import Collection

_MOST_READ = 4000
_MOST_OPTIONS = 8
_LONGEST_QUESTION = 400
_CLAUSE_END = re.compile(r"[.!?;,\n]+(?:\s|$)|\n|\b(?:but|then)\b")
_COMMA_IN_A_LIST = re.compile(r", n?or(?= )|,(?= \w+(?:, \w+){0,3},? n?or )")
"""As in "don't stage, commit or push", where it ends no clause."""
_CARRIES_A_NEGATION = (
    r"i|we|you|to|be|ever|even|yet|just|want|need|have|did|do|are|should|ask(?:ed)?|tell|told|say|said|try|"
    r"bother|keep|go(?: ahead)? and|mak(?:e|ing)|creat(?:e|ing)|run(?:ning)?|use|an?|any|the|more|new|git|"
    r"auto|dare|think|ready|\w+ly|(?:\w+ ){1,3}n?or"
)
_NEGATION = re.compile(
    r"\b(?:not|never|without|(?<!you )stop|avoid|why|before|(?:did|have) you|"
    rf"(?:do|did|should|must|have|has)n['’]?t)(?: (?:{_CARRIES_A_NEGATION})){{0,6}}[ /-]`?(?:git )?$"
    r"|\bno(?: (?:more|new|further|git|need (?:to|for)(?: a)?|(?:\w+ ){1,3}or)){0,3} `?$"
)
"""It reaches the word only across words that carry it along, so "if there are no errors commit" asks."""
_QUESTION = re.compile(
    r"(?:\b(?:what|how|where|who)(?:['’]s| (?:does|do|did|is|are|was|would|will|can|should|happens|to))"
    r"|^ ?(?:explain|does|which|when (?:did|was)))\b(?!.*\b(?:and|so|just|please)\b)"
)
_ENDS_A_NAME = re.compile(r"\b(?:pre|post|per|non?)-$")
_STARTS_A_NAME = re.compile(r"-(?!and\b)\w| (?:messages?|msg|hooks?|history|log|hash|sha|ids?)(?![./-]?\w)")
_IS_AN_ANSWER = re.compile(r"^ ?(?:no|if not) $")
"""As in "no commit it", typed without its comma."""
_SAYS_HOW = re.compile(r"\b(?:with|use|using|as) (?:\w+ )?$")
_HAS_AN_OBJECT = re.compile(r" (?:it|them|everything)\b")
_REMINDER = re.compile(r"\b(?:do not|don['’]?t|never) forget\b|\b(?:forgot|why not)\b")
_NAMES_A_THING = re.compile(r"(?<!after )\b(?:the|that|this|last|latest|previous|your|my|which|in) $")
_IS_LEFT_TO_THEM = re.compile(r"(?:^ ?i|\bi['’](?:ll|ve)|\bi (?:will|have)|\blet me)(?: already| just)? $")
_MAKES_A_THING = re.compile(r"\b(?:make|do|create|amend|open|run|redo|finish|retry) (?:\w+ ){1,2}$")
_AGREEMENT = re.compile(
    r"(?i)\W*(?:y|ye[sapah]+|yup|ok(?:ay)?|sure|please(?: do|\W*$)|go (?:ahead|for it)|do (?:it|that|both)|"
    r"sounds good|lgtm|proceed|👍)(?!\w)"
)
_RESERVATION = re.compile(r"(?i)\b(?:but|no|not|don['’]?t|first|wait|later|instead)\b")
_WAVES_OFF = (
    r"\b(?:stop|quit|skip(?:ping)?|do not|don['’]?t|never|no need (?:to|for)|no more|without)"
    r"(?: (?:bother|need to|have to|with|ever|keep|run(?:ning)?|updat(?:e|ing)|the|any|all|an?))* `?"
)
_HAS_NO_OBJECT = (
    r"(?=\W*$|`? (?:it|this|that|for|yet|now|here|again|any\w*|every\w*|each|after|before|on|or|and|if|when|"
    r"unless|please|all|suite|step|check|entry)\b)"
)
"""A bare "don't test" waves the tests off, and "don't test the library" does not."""
_IS_NO_ORDER = re.compile(r"\b(?:not|never|don['’]?t|why|they|which)\b")
_JUST_NOW = re.compile(r"(?i)\b(?:for now|this time|this one|yet|here|today|right now)\b")
_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_ASKS = re.compile(r"[?？][\s*_`)\"'”]*(?:\([^()]*\)\W*)?$")
_COURTESY = re.compile(
    r"(?i)(?:^|(?<=[.!:—] ))[*_]*(?:"
    r"(?:(?:is|there|do|would|you|need|want|like|can|i|me|to|help|with|let|know|if) )*"
    r"(?:(?:any|some)thing (?:else|more|further)|what else|any (?:other |more |further )?questions)"
    r"(?: (?:you|you['’]d|i|me|can|would|need|want|like|to|do|help|with|for|changed?|today|here|now))*"
    r"|what(?:['’]s| is)? next|(?:does )?(?:that|this) (?:help|make sense)|make sense"
    r")\?[*_]*"
)
"""A question that only closes the conversation. No work waits for its answer."""
_ASKS_THEN_EXPLAINS = re.compile(r"(?i)\b(?:you|your|me|i|we)\b[^.?!]{0,200}\?[*_]* ")


def asks_for(message: str, words: Collection[str]) -> bool:
    """Tells whether a clause of the message asks for one of the words, as "commit this" does.

    Any inflection counts. "Don't commit" and "look at the last commit" ask for none.
    """
    words = _held_in(message, words)
    for clause in _clauses(message) if words else ():
        for word in words:
            for found in re.finditer(_inflected(word), clause):
                if _is_request(_REMINDER.sub("", clause[: found.start()])[-200:], clause[found.end() :]):
                    return True
    return False


def waves_off(message: str, words: Collection[str]) -> bool:
    """Tells whether the message says to leave something out, as "no need to run the tests" does."""
    words = _held_in(message, words)
    for clause in _clauses(message) if words else ():
        for word in words:
            found = re.search(_WAVES_OFF + _inflected(word) + _HAS_NO_OBJECT, clause)
            if found and not _IS_NO_ORDER.search(clause, 0, found.start()):
                return True
    return False


def is_for_now(message: str) -> bool:
    """Tells whether the message limits itself to the task at hand."""
    return bool(_JUST_NOW.search(message[:_MOST_READ]))


def agrees(message: str) -> bool:
    """Tells whether the message is a yes with no strings attached."""
    return bool(_AGREEMENT.match(message[:_MOST_READ])) and not _RESERVATION.search(message[:_MOST_READ])


def closing_question(message: str) -> str:
    """Returns the line with which the agent's message ends if that asks something; options may follow it."""
    said = (_COURTESY.sub("", line) for line in message[-_MOST_READ:].splitlines())
    lines = [line for line in said if line.strip()]
    for line in reversed(lines[-_MOST_OPTIONS:]):
        if _ASKS.search(end := line[-_LONGEST_QUESTION:]) or _ASKS_THEN_EXPLAINS.search(end):
            return line.strip() if end == line else end.partition(" ")[2]
        if not _OPTION.match(line):
            break
    return ""


def _held_in(message: str, words: Collection[str]) -> list[str]:
    """Keeps the words that occur at all, which spares most messages the patterns."""
    lowered = message[:_MOST_READ].lower() if words else ""
    return [word for word in words if word.lower() in lowered]


def _clauses(message: str) -> list[str]:
    return _CLAUSE_END.split(_COMMA_IN_A_LIST.sub(" or", message[:_MOST_READ].lower()))


def _inflected(word: str) -> str:
    return rf"(?<!\w){re.escape(word.lower())}(?:e?s|\w?ed|\w?ing|\w?ers?|d)?(?!\w)"


def _is_request(lead: str, rest: str) -> bool:
    """Judges by the words of the clause before and after the word. In doubt it asks: to refuse is worse."""
    if _IS_AN_ANSWER.match(lead) and _HAS_AN_OBJECT.match(rest):
        return True
    if _NEGATION.search(lead) or _IS_LEFT_TO_THEM.search(lead) or _QUESTION.search(lead):
        return False
    if _ENDS_A_NAME.search(lead):
        return False
    if _STARTS_A_NAME.match(rest):
        return bool(_SAYS_HOW.search(lead)) and rest.startswith(" message")
    return not _NAMES_A_THING.search(lead) or bool(_MAKES_A_THING.search(lead) or _HAS_AN_OBJECT.match(rest))
