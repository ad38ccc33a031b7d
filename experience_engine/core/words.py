"""Plain text as words, for matching without a model, and as a share of an agent's context."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"\w[\w.-]*\w|\w")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ation|ing|ion|ed|es|er|e)s?$|(?<=\w[^s])s$")
_DOUBLED = re.compile(r"([b-df-hj-km-rtv-y])\1$")
_COMMON = """
    a about after again all also always am an and any are as at avoid be because been before being but by
    can cannot could did do does doing don done dont each ever for from get got had has have here how i if
    in instead into is it its just let like make may me more must my need never no not now of on once one
    only or other our out over please prefer rather s same should so some t than that the their them then
    there these they this those to too try up us use used using very want was we were what when where which
    while who why will with without would you your
"""
STOP_WORDS = frozenset(_COMMON.split())


def terms(text: str) -> set[str]:
    """Whole words and names in lower case (`httpclient`, `package.json`), without the commonest."""
    return {word.lower() for word in _WORD.findall(text)} - STOP_WORDS


def words(text: str) -> set[str]:
    """The terms, and the parts of which names are made (`http`, `client`)."""
    return terms(text) | ({part.lower() for part in _PART.findall(text)} - STOP_WORDS)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Cuts the common English endings off a word in lower case: `commits` and `committing` give `commit`."""
    cut = _ENDING.sub("", word)
    return _DOUBLED.sub(r"\1", cut) if len(cut) >= 2 else word


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, terms(text)))


def clip(text: str, limit: int) -> str:
    """The start and the end of a long text, with its lines as they were."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 1]}…{text[-tail:]}"


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def tokens(text: str) -> int:
    """An estimate on the high side: tokenizers give about four bytes of English or three of code a token."""
    return (len(text.encode(errors="replace")) + 2) // 3
