"""Finds the words around a rule that limit where it holds, and that its triggers do not express.

There is no end to the ways of naming a project, a language or an occasion. So what is listed here is the
words that limit nothing, and any other is taken for a limit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from experience_engine.core.triggers import Trigger
from experience_engine.instructions.sentences import Rule

_NEUTRAL = """
    a about after agent all always an and any anything are ask asked asking at avoid be before behavior
    behaviour best branch by change changing check checklist circumstance claude code codex coding command
    commit committing complete completing control convention core critical default development do doing don
    done dont each edit editing end every everything everywhere explicitly file finish finished finishing
    first follow following for forbidden formatting gemini general git global guidance guideline hard i if
    important in instruction is it lint linting make making mandatory md me memory message misc must my never
    no not note of on or other permission personal please practice preference principle prohibited pull push
    pushing quality re reason request requested requirement rule run running s safety say saying security
    shell should so standard style t task tell terminal test testing the them these thing time to told tool
    tooling under unless user version we what when whenever while with work workflow working writing you your
"""
_NEUTRAL_WORDS = frozenset(_NEUTRAL.split())
_EVERYWHERE = re.compile(r"\b(?:all|any|every)(?: of)?(?: my)? (?:projects?|repos?|repositor\w+|sessions?)")
_QUALIFIER = re.compile(
    r"(?i)^[^`:]{1,60}:|\([^()]*\)|\b(?:when(?:ever)?|where|if|while|unless|except|until|in|inside|within|"
    r"outside|for|on|at|during|under|with|against|before|after|appl(?:y|ies) to|only)\b(?:[^,;.]|\.(?=\w))*"
)
_CODE = re.compile(r"`[^`]*`")


def limit_of(rule: Rule, triggers: Sequence[Trigger]) -> str:
    """Quotes the first heading or phrase that limits the rule. Empty if it holds everywhere."""
    expressed = _words(" ".join(trigger.describe() for trigger in triggers))
    for phrase in (*rule.titles, *_qualifiers((rule.text, *rule.remarks))):
        if _words(phrase) - _NEUTRAL_WORDS - expressed:
            return phrase.strip(": ")
    return ""


def _qualifiers(sentences: Sequence[str]) -> Iterator[str]:
    for sentence in sentences:
        # The `for` of a command qualifies nothing, but a path that follows an `in` does.
        masked = _CODE.sub(lambda code: "`" * len(code[0]), sentence)
        yield from (sentence[found.start() : found.end()] for found in _QUALIFIER.finditer(masked))


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", _EVERYWHERE.sub("", text.lower()))
    return {word if word in _NEUTRAL_WORDS else word.removesuffix("s") for word in words}
