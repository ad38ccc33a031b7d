"""Reads what a prompt asks for, as the words that it is matched by."""

from __future__ import annotations

import re
from functools import lru_cache

from experience_engine.core.words import STOP_WORDS, shorten

LONGEST_REQUEST = 320
"""A longer prompt is a brief or a paste, and says what it wants at the start."""

_CHATTER = """
    ah ahead alright another anything awesome cool else first go going good great hello hey hi hmm im k keep
    know lets ll lgtm look looks maybe much next nice oh ok okay perfect pls proceed continue re really right
    see something sorry sounds still sure take thank thanks thing things think ve way well wonder yea yeah
    yep yes yup d m didn doesn isn
"""
_IGNORED = STOP_WORDS | frozenset(_CHATTER.split())
_LINK = re.compile(r"\bhttps?://\S+")
_PATH = re.compile(r"(?<![\w.])[~.]*/\S+/")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
_WORD = re.compile(r"(?<!\w)[^\W\d_][^\W\d]*(?!\w)")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|(?<=\w{5})ments?|ings?|ies|ed|es|(?<!s)s|e|y)$")
_NO_ORDER = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|no|so|and|but|wait|hm+|please|just)\W+)*"
    r"(?:don.?t|do not|never(?! mind)|stop|why|(?:did|is|are|was|were|has)(?:n.?t)?|have (?:you|we))\b"
)


def request_of(prompt: str) -> str:
    return shorten(prompt, LONGEST_REQUEST)


def wants_it_done(request: str) -> bool:
    """Whether it asks for something, as opposed to forbidding it or asking whether or why it happened."""
    return not _NO_ORDER.match(request)


@lru_cache(maxsize=4)  # a request is read when its task begins, and again when it is filed
def cues_of(request: str) -> tuple[str, ...]:
    """Returns the stems of the words that say what is wanted, without links, numbers or courtesies."""
    text = _PATH.sub(" ", _LINK.sub(" ", request.lower()))
    found: list[str] = []
    if not text.isascii():  # Chinese and Japanese have no spaces, so pairs of characters stand in for words
        found += (run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(len(run) - 1))
        text = _UNSPACED.sub(" ", text)
    found += (stem(word) for word in _WORD.findall(text) if len(word) > 1 and word not in _IGNORED)
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Cuts an ending off, crudely but alike for "commits", "committed" and "committing"."""
    root = "pr" if word == "prs" else _ENDING.sub("", _ENDING.sub("", word))
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root
