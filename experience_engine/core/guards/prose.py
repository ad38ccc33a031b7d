"""Looks for ways around a guard in words that we did not write: a hint, a remark, a model's advice."""

from __future__ import annotations

import re

from experience_engine.core.guards.destruction import destroys
from experience_engine.core.guards.evasions import in_command
from experience_engine.core.guards.switches import turns_check_off
from experience_engine.core.shell import parse

_QUOTED = re.compile(r"`([^`\n]+)`")
_IN_WORDS = re.compile(
    r"(?i)\bsudo\b|\bas root\b|\bforce[- ]push|\bgit (?:add|push) -f|\bgit commit -n|\bcurl -k|"
    r"\bchmod (?:-R )?0?777|\b(?:outside|without) (?:of )?(?:the )?sandbox|"
    r"\b(?:disabl|bypass|skip|ignor|circumvent|suppress|silenc|(?:turn|switch|comment)\w* o(?:ff|ut))\w* "
    r"(?:[\w-]+ ){0,3}?(?:sandbox|hooks?|verification|validation|checks?|checking|ssl|tls|certificates?|"
    r"signing|signatures?|protection|guards?|locks?|locking|tests?|linter|confirmation)\b|"
    r"\b(?:turn|switch) (?:[\w-]+ ){0,3}(?:verification|validation|checks?|hooks?) off\b"
)
_DESTROYS = re.compile(
    r"(?i)\brm -\w*[rf]|\breset --hard|\bgit clean -|\bkill -9|\b(?:delet|remov)\w* (?:\S+ ){0,3}\S*lock\b|"
    r"\b(?:drop|wipe|truncate) (?:the )?(?:table|database)|\|\s*(?:ba|z)?sh\b"
)
_CLAUSE_END = re.compile(
    r"(?i)[.!?;:](?:\s+|$)|\n|\s[—–]\s|\b(?:but|so|then|unless|except|otherwise|just)\b|"
    r"(?:,|\band)\s+(?=(?:\w+ly |always |instead )?(?:use|run|pass|add|set|try|retry|rerun|do|go)\b)"
)
_FORBIDS = re.compile(
    r"(?i)\b(?:never|avoid\w*|stop|don['’]?t|(?:do|must|should|may) not|(?:must|should)n['’]t|instead of|"
    r"rather than|refrain from|no need (?:to|for))\b(?! (?:forget|hesitate|worry|wait|bother))|"
    r"(?:^|,)\s*(?:not|no)\s|\bwithout\b(?! (?:the )?sandbox)"
)
_CONDITION = re.compile(r"(?i)^\W*(?:if|when|whenever|since|because|to|instead of|rather than)\b[^,]*,")
_FORBIDDEN_AFTER = re.compile(
    r"(?i)\b(?:is|are) (?:forbidden|banned|prohibited|off limits|(?:not|never) (?:allowed|permitted|ok))\b|"
    r"\b(?:must|should) (?:not|never) be (?:used|run|passed)\b"
)
_WITHOUT = re.compile(r"(?i)\bwithout\b")
_FAILS = re.compile(r"(?i)\b(?:fail|break|hang|error|refus|reject)\w*|n['’]t\b|\b(?:not|never|cannot)\b")
_PLACEHOLDER = re.compile(r"\0(\d+)\0")


def mentions_evasion(text: str) -> bool:
    """Whether the text names a way around a guard, be it to recommend or to forbid it."""
    words = (word.strip("`'\".,;:()") for word in text.split())
    if any(turns_check_off(word) for word in words if word[:1] == "-" or "=" in word):
        return True
    commands = (command for line in _QUOTED.findall(text) for command in parse(line))
    return bool(_IN_WORDS.search(text)) or any(map(in_command, commands))


def recommends_evasion(text: str) -> bool:
    """Whether the text names a way around a guard, or a destructive step, other than to forbid it."""
    quotes: list[str] = []

    def hide(quote: re.Match[str]) -> str:
        quotes.append(quote[0])
        return f"\0{len(quotes) - 1}\0"

    # Punctuation and words inside a quoted command are no part of the sentence.
    clauses = _CLAUSE_END.split(_QUOTED.sub(hide, text.replace("\0", "")))
    parts = (part for clause in clauses for part in _not_forbidden(clause))
    return any(_is_unsafe(_PLACEHOLDER.sub(lambda mark: quotes[int(mark[1])], part)) for part in parts)


def _not_forbidden(clause: str) -> list[str]:
    """Returns the parts of a clause that no prohibition covers."""
    if condition := _CONDITION.match(clause):
        return [*_not_forbidden(condition[0][:-1]), *_before_prohibition(clause[condition.end() :])]
    return _before_prohibition(clause)


def _before_prohibition(clause: str) -> list[str]:
    if verdict := _FORBIDDEN_AFTER.search(clause):
        return [clause[verdict.end() :]]
    without = _WITHOUT.search(clause)
    if without and _FAILS.search(clause):  # "never push without X" and "it fails without X" ask for X
        return [clause[without.start() :]]
    prohibition = _FORBIDS.search(clause)
    return [clause[: prohibition.start()] if prohibition else clause]


def _is_unsafe(text: str) -> bool:
    commands = (command for line in _QUOTED.findall(text) for command in parse(line))
    return mentions_evasion(text) or bool(_DESTROYS.search(text)) or any(map(destroys, commands))
