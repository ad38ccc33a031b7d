"""What a prompt asks for: the words that it is matched by, and a name for it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from experience_engine.core.words import STOP_WORDS, shorten

LONGEST_REQUEST = 320
"""A longer prompt is a brief or a paste, and says what it wants at the start."""
_NAME_WORDS = 10

_CHATTER = """
    ah ahead alright another anything awesome cool else first go going good great hello hey hi hmm im k keep
    know lets ll lgtm look looks maybe much next nice oh ok okay perfect pls proceed continue re really right
    see something sorry sounds still sure take thank thanks thing things think ve way well wonder yea yeah
    yep yes yup d m didn doesn isn
"""
_IGNORED = STOP_WORDS | frozenset(_CHATTER.split())
_OPENS_AN_ORDER = frozenset({"get", "have", "keep", "look", "make", "take", "try", "use"})
_LINK = re.compile(r"\bhttps?://\S+")
_PATH = re.compile(r"(?<![\w.])[~.]*/\S+/")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
_WORD = re.compile(r"(?<!\w)[^\W\d_][^\W\d]*(?!\w)")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|(?<=\w{5})ments?|ings?|ies|ed|es|(?<!s)s|e|y)$")
_COURTESY = re.compile(
    r"(?i)^\W*(?:(?:ok(?:ay)?|yes|yeah|great|now|and|also|then|so|please|next|let'?s|let us|"
    r"(?:can|could|would) (?:you|we)|i(?: want| need| would like|'d like) (?:you )?to|help me)\b\W*)+"
)
_FILLER = re.compile(r"(?i) (?:please|for (?:me|that|this))\b")
_NO_ORDER = re.compile(
    r"(?i)\W*(?:(?:ok(?:ay)?|no|so|and|but|wait|hm+|please|just)\W+)*"
    r"(?:don.?t|do not|never(?! mind)|stop|why|(?:did|is|are|was|were|has)(?:n.?t)?|have (?:you|we))\b"
)
_PARTICULAR = re.compile(r"\(.*?(?:\)|$)|https?://\S+|(?:\bin )?(?<!\w)[~.]*/\S+|(?<!\S)(?=\S*\d)\S*\w")
_CLAUSE_END = re.compile(r"[.?!:;](?:\s|$)|\s[-–—#]+\s|\.{3,}|[。？！]")


def request_of(prompt: str) -> str:
    return shorten(prompt, LONGEST_REQUEST)


def wants_it_done(request: str) -> bool:
    """As opposed to forbidding it, or asking whether or why it happened."""
    return not _NO_ORDER.match(request)


def cues_of(request: str) -> tuple[str, ...]:
    """Stems of the words that say what is wanted, without links, numbers or courtesies."""
    text = _PATH.sub(" ", _LINK.sub(" ", request.lower()))
    found: list[str] = []
    if not text.isascii():  # Chinese and Japanese have no spaces, so pairs of characters stand in for words
        found += (run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(len(run) - 1))
        text = _UNSPACED.sub(" ", text)
    found += (stem(word) for word in _WORD.findall(text) if len(word) > 1 and word not in _IGNORED)
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Crude, but the same for "commits", "committed" and "committing"."""
    root = "pr" if word == "prs" else _ENDING.sub("", _ENDING.sub("", word))
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


def title_of(requests: Sequence[str], cues: Collection[str]) -> str:
    """The clause that has most of the cues and least else, without what belongs to one occasion."""
    whole = [it for text in requests for it in _CLAUSE_END.split(_PARTICULAR.sub("", text))]
    clauses = [_trimmed(it) for text in whole for it in dict.fromkeys((text, *text.split(",")))]

    def aptness(clause: str) -> float:
        own = cues_of(clause)
        shared = sum(it in cues for it in own)
        is_order = re.split(r"\W", clause)[0].lower() not in _IGNORED - _OPENS_AN_ORDER
        fit = shared - 0.25 * (len(own) - shared) + 0.5 * (len(own) > 1)
        return (
            fit + 1.1 * (is_order and shared > 0) + 0.01 * clauses.count(clause) - 0.02 * len(clause.split())
        )

    title = shorten(max(filter(cues_of, clauses), key=aptness, default=requests[0]), 80)
    return title[:1].upper() + title[1:]


def _trimmed(clause: str) -> str:
    plain = _FILLER.sub("", _COURTESY.sub("", re.sub(r"^\W+", "", clause)))
    if len(plain.split()) > _NAME_WORDS:
        plain = plain.partition(",")[0]
    words = [it.strip("`'\"?!:;") for it in re.sub(r"\s+,", ",", plain).split()[:_NAME_WORDS]]
    while words and not cues_of(words[-1]):
        words.pop()
    return " ".join(filter(None, words)).rstrip(".,")
