"""Finds a password by the words around it, as a person writes them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from experience_engine.core.secret_rules.values import (
    Rule,
    Span,
    is_code,
    is_literal,
    looks_like_password,
    spellings,
)

_BEFORE, _AFTER = 60, 120
"""How many characters from a word such as "password" a value may stand."""
_MENTION = re.compile(
    r"(?i)(?<![a-z./_-])(?:pass(?:word|wd|phrase|code)s?|pwd?|passwort|pass(?= is| to| for)"
    r"|creds|credentials?|secret(?= is)|username|get in with"
    r"|(?:log|sign)(?:ged|ed)?[ -]?in(?= (?:as|with|is|using|to|for)\b|:))"
    r"(?![a-z(/._]\w)"
)
_WORD = re.compile(r"""[^\s"'`,;:|/=()<>“”‘’]+""")
_IN_A_PATH = re.compile(r"\S*/\S*/|\S*\.\w+[:/]")
_GOES_ON = re.compile(r":\s*$|^(?:\w+,)+\w+\s*$|^\s*\w+ *\|.*\||^\|| \| ")
"""A line that introduces the next ones: it ends with a colon, or heads a table."""
_STATED = re.compile(
    r"""(?P<noun> pass(?:word|phrase|code) | (?<=seed[ ]|very[ ])phrase | pw | pin | secret | token | key )\b
    (?: [ ](?:for|of|on|to|in|generated) (?:[ ][\w.@'-]{1,40}){1,5}? )?
    (?: (?:[ ]is|[ ]was|'s|[ ]will[ ]be|[ ]should[ ]be) (?:[ ]now|[ ]still|[ ]just)? :? | [ ]to | : ) [ ]
    (?: ["'`“] (?P<quoted>[^"'`”\n]{4,100}) ["'`”]
      | (?P<bare>[^\s"'`;][^\s"'`]{3,100}?) [.,;?)]? (?=\s|$) )""",
    re.IGNORECASE | re.VERBOSE,
)
_USED_AS = re.compile(
    r"""\b(?:[Uu]ses?|using|[Tt]ype|[Ee]nter|[Tt]ry) ["'`]?([^"'`\n]{4,40}?)["'`]? """
    r"""(?:as|for) (?:the|its|my|your) \Z"""
)
_ALL_CLASSES = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[^/]{8,}$")
_PHRASE = re.compile(r"[A-Za-z]{2,20}(?: [A-Za-z0-9]{2,20}){1,23}(?=[ \t]*(?:[.,;(\r\n]|$| - | —))")
_GRAMMAR = (
    "a about after all also always an and any are as at bad be been before being blank both broken but by "
    "can cannot could default different do does done each empty false fine for from given gone good has "
    "have here hidden how would "
    "if in incorrect into invalid is it its just kept known left long may must my never new no none not now "
    "null of ok old on only optional or our out over plain plaintext present private public read right safe "
    "same secret secure sensitive sent set short should shown so some still strong that the their then "
    "there this to too true under unknown unset up us use valid very was we weak were what when where "
    "which will with without written wrong yet you your"
)
_ORDINARY = frozenset(_GRAMMAR.split())
"""Words that go on with a sentence about a password, where a password itself would not."""
_DESCRIBES = re.compile(r"[a-z-]+(?:ed|ing|ly|ble|ory|ary|ive)$|correct$")


def is_ordinary(word: str) -> bool:
    """Tells whether a word may go on with a sentence about a password: "is required", "is not set"."""
    return word.lower() in _ORDINARY or bool(_DESCRIBES.match(word.lower()))


def passphrase_at(text: str, start: int) -> Span | None:
    """Finds two or more words that end a clause and do not read as a sentence."""
    found = _PHRASE.match(text, start)
    if not found:
        return None
    words = found[0].lower().split()
    return found.span() if _ORDINARY.isdisjoint(words) and not is_ordinary(words[-1]) else None


def _stated(text: str, cue: int) -> Iterator[Span]:
    """Finds the value in "the password for staging is …", which may be a plain word."""
    found = _STATED.match(text, cue)
    if not found or text[cue - 1 : cue].isalpha():
        return
    group = "quoted" if found["quoted"] else "bare"
    value, noun = found[group], found["noun"].lower()
    if not is_literal(value) or is_code(value):
        return
    if noun in ("token", "key", "secret"):
        is_phrase = noun == "secret" and value.count("-") > 1
        if len(value) >= 10 and (is_phrase or looks_like_password(value)) and ":" not in found[0]:
            yield found.span(group)
    elif phrase := passphrase_at(text, found.start(group)):
        yield phrase
    elif _is_plain_password(found, value, noun):
        yield found.span(group)


def _is_plain_password(found: re.Match[str], value: str, noun: str) -> bool:
    if noun == "pin" or value.isdigit():
        return value.replace("-", "").isdigit()
    if found["quoted"] or looks_like_password(value) or _ALL_CLASSES.match(value):
        return True
    link = found.string[found.start("bare") - 4 : found.start("bare")]
    says_what_it_is = link in (" is ", "now ", "is: ", "ust ", "ill ") or link.endswith("'s ")
    return says_what_it_is and not is_ordinary(value) and "/" not in value


def _used_as(text: str, cue: int) -> Iterator[Span]:
    """Finds the plain word in "use … as the password"."""
    start = max(cue - _BEFORE, 0)
    found = _USED_AS.search(text[start:cue])
    if (
        found
        and is_literal(found[1])
        and not any(map(is_ordinary, found[1].split()))
        and not is_code(found[1])
    ):
        yield start + found.start(1), start + found.end(1)


def _nearby(text: str, cue: int) -> Iterator[Span]:
    """Finds what looks like a password shortly before or after a mention of one."""
    if not (mention := _MENTION.match(text, cue)):
        return
    reach = max(cue - _BEFORE, 0)
    start = max(text.rfind("\n", reach, cue) + 1, reach)
    end = mention.end() + _AFTER + 100
    if (line_end := text.find("\n", cue, end)) >= 0 and not _GOES_ON.search(text[start:line_end]):
        end = line_end
    for word in _WORD.finditer(text, start, end):
        value = word[0].removesuffix("\\r").removesuffix("\\n").rstrip(".?").strip("*")
        is_cut = word.start() == reach > 0
        if word.start() > mention.end() + _AFTER or is_cut or not looks_like_password(value):
            continue
        first = text.index(value, word.start())
        if not _is_part_of_more(text, first, first + len(value)):
            yield first, first + len(value)


def _is_part_of_more(text: str, start: int, end: int) -> bool:
    """Tells whether a word is a name that is being given a value, or a part of a path or an address."""
    lead = re.split(r"\s", text[max(start - 80, 0) : start])[-1]
    return text[end : end + 1] in ("=", "(", "/") or bool(_IN_A_PATH.match(lead))


RULES: list[Rule] = [
    (("password", "passphrase"), _used_as),
    (
        spellings("passw", "passphrase", "passcode", "phrase ", "pw ", "pin ", "secret ", "token ", "key "),
        _stated,
    ),
    (
        spellings(
            "passw", "passphrase", "passcode", "pass is", "pass to", "pass for", "pw", "cred", "secret is"
        ),
        _nearby,
    ),
    (
        spellings(
            "login", "log in", "logged in", "sign in", "signin", "signed in", "get in with", "username"
        ),
        _nearby,
    ),
]
