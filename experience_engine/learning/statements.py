"""Finds the sentences in which a person lays down a rule, and splits them into clauses. English only."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from experience_engine.core.quoting import sentences
from experience_engine.core.words import stems

LONGEST_RULE = 240
_LONGEST_REMARK = 600
"""A longer message is a brief or a paste, whose rules are likely to be for that task."""

_LEAD_INS = (
    r"and|also|please|pls|ok|okay|no|nope|but|btw|so|oh|hey|yes|yeah|again|note|remember|rule|important",
    r"i (?:already )?(?:told you|said)",
    r"from (?:now|here) on|going forward|in (?:the )?future|next time|(?:in|for) (?:this|our) \w+",
    r"(?:can|could|would) (?:you|we)|let'?s|(?:you|we) (?:should|must|need to|have to)",
)
"""What may come before a directive."""
_DIRECTIVES = (
    r"(?:always|never) (?!mind\b|\w+ed\b)",
    r"do not|don'?t|(?<=you )not|(?<=we )not|(?:stop|quit) \w+ing|avoid|only|no (?:more )?\S",
    r"(?:make|be) sure|remember to|(?:i )?prefer|ask\b.*\bbefore",
    r"(?:all |the )?\w+ (?:must|should|has to|have to|needs? to) (?:always )?pass\b",
    r"use\b.*\b(?:not|never|instead of|rather than)",
    r"we (?:only |always )?(?:use|prefer|run|write|commit|push)|we (?:never|don'?t|do not) (?!need|know)",
    r"(?:run|update|add)\b.*\b(?:before|after|whenever|every time)",
    r"(?:before|after|whenever|every time) (?:you|every|each|any|\w+ing)\b.*\b(?:run|update|add|make sure)",
)
"""How a sentence that tells the agent what to do begins."""
_LASTING_WORDS = (
    r"always|never(?! ?mind)|ever|everywhere|any ?more|no (?:more|longer)|(?:stop|quit) \w+ing",
    r"from (?:now|here) on|going forward|in (?:the )?future|next time",
    r"whenever|(?:every|each) (?:time|change|edit|commit)|before (?:you|\w+ing)",
    r"i prefer|(?<!can )(?<!ould )we (?:only |don'?t |do not )?(?:use|prefer)",
    r"(?:in|for) (?:this|our) (?:repo|repository|project|code ?base)",
    r"unless i|(?:when|if) i (?:ask|say|tell)|without (?:asking|my)|ask (?:me )?(?:first|before)",
    r"i (?:already )?told you|keep telling",
    r"siempre|nunca|sempre|toujours|jamais|immer|niemals|всегда|никогда",
)
_LEAD_IN = rf"(?:(?:{'|'.join(_LEAD_INS)})\b\W*){{0,6}}"
_DIRECTIVE = re.compile(rf"(?i){_LEAD_IN}(?:{'|'.join(_DIRECTIVES)})")
_LASTING = re.compile(rf"(?i)\b(?:{'|'.join(_LASTING_WORDS)})\b|必ず|常に|以后|以後|总是|一律")
_FROM_NOW_ON = re.compile(r"(?i)\b(?:from (?:now|here) on|going forward)\b")
_ONE_OFF = re.compile(
    r"(?i)\b(?:for now|right now|this time|this once|just this|today|yet|for the moment|"
    r"this (?:pr|task|branch|one|session|ticket|case)|for this (?:change|commit|file|test|function))\b"
)
_ALLOWS = re.compile(
    r"(?i)\b(?:you (?:can|may)|(?:it'?s|it is) (?:now )?(?:fine|ok|okay) to|feel free to|"
    r"no (?:longer )?need to|don'?t (?:need|have) to)\s+(?!not\b|never\b)(.+)"
    r"|([^:,.;]+) (?:is|are) (?:now )?(?:fine|ok|okay|allowed)\b"
)
_FOR_GOOD = re.compile(
    r"(?i)\b(?:from (?:now|here) on|going forward|any ?more|no longer|(?:can|is|s) now)\b"
    r"|^\w+ing .* (?:fine|ok|okay|allowed) now\b"
)
"""What sets a change of rule apart from a go-ahead such as "you can commit now"."""
_DROPS = re.compile(
    r"(?i)\b(?:forget|drop|ignore|scrap) (?:the|that|my) rule (?:about|on|against) ([^:,.;]+)"
)
_ASIDE = re.compile(r"(?: [-–—] |; |,? but |, (?=please|so |never |always |stop |don'?t ))(?!no )")
_FENCED = re.compile(r"```.*?(?:```|\Z)|^\s*>.*$", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"`[^`]+`|\"[^\"]+\"|[,;(—]|[^\s,;()—]+")
_NEGATIONS = frozenset({"never", "not", "don't", "dont", "no", "stop", "quit", "avoid", "shouldn't"})
_BREAKS = frozenset({",", ";", "(", "—", "-", "--", "but"})
_EXPLAINS = frozenset({"because", "since", "otherwise"})
_PREPOSITIONS = frozenset(
    {"in", "for", "on", "to", "with", "into", "under", "from", "while", "when", "before", "after", "unless"}
)
_EMPTY_WORDS = stems("repo repository project codebase please directly anymore longer make sure forward run")


@dataclass(frozen=True, slots=True)
class Clause:
    forbids: bool
    words: tuple[str, ...]
    """As typed, without punctuation. A span in backticks or quotation marks is one word."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def subject(self) -> frozenset[str]:
        """The stems of what it asks for or forbids: `tab` in "tabs in Makefiles"."""
        return stems(" ".join(self.words[: self._split])) - _EMPTY_WORDS

    @property
    def limits(self) -> frozenset[str]:
        """The stems of where or when it holds: `makefile` in "tabs in Makefiles"."""
        return stems(" ".join(self.words[self._split :])) - _EMPTY_WORDS

    @property
    def _split(self) -> int:
        has_subject = False
        for position, word in enumerate(self.words):
            if has_subject and word.lower() in _PREPOSITIONS:
                return position
            has_subject = has_subject or bool(stems(word) - _EMPTY_WORDS)
        return len(self.words)


@lru_cache(maxsize=64)
def rule_sentences(message: str) -> tuple[str, ...]:
    """The sentences that tell the agent how to work, leaving out those that say they are for one task."""
    found = []
    for sentence in sentences(_FENCED.sub("", message.replace("’", "'"))):
        is_question = sentence.endswith("?") and not re.match(rf"(?i){_LEAD_IN}(?:can|could) ", sentence)
        is_excepted = is_one_off(sentence) or _DROPS.search(sentence) or _allowance(sentence)
        if not is_question and not is_excepted and sentence[-1] != ":":
            found.append(_directive_in(sentence.lstrip("-* ")))
    return tuple(rule for rule in found if 8 <= len(rule) <= LONGEST_RULE)


def _directive_in(sentence: str) -> str:
    """The sentence, without an aside that stands before its directive. Empty if it has none."""
    for start in (0, *(aside.end() for aside in _ASIDE.finditer(sentence))):
        if _DIRECTIVE.match(sentence, start):
            return sentence if sentence[:start].endswith(", ") else sentence[start:]
    return sentence if _FROM_NOW_ON.search(sentence) else ""


def is_lasting(text: str) -> bool:
    """Whether the wording says that it holds beyond the task at hand."""
    return bool(_LASTING.search(text)) and not is_one_off(text)


def is_one_off(text: str) -> bool:
    return bool(_ONE_OFF.search(text))


def is_brief(message: str) -> bool:
    return len(message) > _LONGEST_REMARK


def clauses(text: str) -> list[Clause]:
    """What the text asks for and what it forbids, without the reasons that it gives."""
    return [clause for sentence in sentences(text.replace("’", "'")) for clause in _clauses_of(sentence)]


def allowed_by(message: str) -> list[frozenset[str]]:
    """The stems of each thing that a message allows from now on."""
    return list(filter(None, map(_allowance, sentences(message.replace("’", "'")))))


def dropped_by(message: str) -> list[frozenset[str]]:
    """The stems of each subject whose rule a message says to forget."""
    topics = (stems(topic) - _EMPTY_WORDS for topic in _DROPS.findall(message))
    return [] if is_one_off(message) else list(filter(None, topics))


def _allowance(sentence: str) -> frozenset[str]:
    found = _ALLOWS.search(sentence) if _FOR_GOOD.search(sentence) else None
    if found is None or is_one_off(sentence) or sentence.endswith("?"):
        return frozenset()
    return stems(found[1] or found[2]) - _EMPTY_WORDS


def reverses(new: str, old: str) -> bool:
    """Whether the new rule forbids what the old one asks for, or the reverse, wherever the old one holds."""
    ours, theirs = clauses(new), clauses(old)
    new_limits, old_limits = (frozenset().union(*(c.limits for c in side)) for side in (ours, theirs))
    new_limits -= frozenset().union(*(clause.subject for clause in theirs))
    opposed = [
        one
        for one in ours
        if one.subject
        and any(one.forbids != other.forbids and one.subject == other.subject for other in theirs)
    ]
    # "Never yarn" ends "yarn for installs", but "always push" leaves "never push to main" standing.
    return any(new_limits <= old_limits if one.forbids else new_limits == old_limits for one in opposed)


def _clauses_of(sentence: str) -> list[Clause]:
    sentence = re.sub(r"(?i)\b(?:instead of|rather than)\b", "not", sentence)
    sentence = re.sub(r"(?i)(\bprefer\b.*) over ", r"\1 not ", sentence)
    sentence = re.sub(r"(?i)\b(?:don'?t|do not|never) forget to\b", "always", sentence)
    sentence = re.sub(r"(?i)\b(before (?:you|we)|and|to) stop\b(?! \w+ing)", r"\1 finish", sentence)
    sentence = re.sub(r"(?i), (except|unless|until|without)\b", r" \1", sentence)
    found, forbids = [], False
    words: list[str] = []
    for word in _WORD.findall(sentence):
        word = word if word[0] in '`"' else word.rstrip(".!?:") or word
        if word.lower() in _EXPLAINS:
            break
        if word.lower() in _NEGATIONS or word.lower() in _BREAKS:
            found.append(Clause(forbids, tuple(words)))
            forbids, words = word.lower() in _NEGATIONS, []
        elif word not in ".!?:":
            words.append(word)
    return [clause for clause in (*found, Clause(forbids, tuple(words))) if clause.words]
