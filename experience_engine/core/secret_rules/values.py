"""What all rules share: their form, and the tests that tell a secret value from words, code and stand-ins."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

REDACTED = "[REDACTED]"

Span = tuple[int, int]
Finder = Callable[[str, int], Iterable[Span]]
"""Called with a text and the position of a cue. It may read only a bounded stretch beyond what it finds."""
Rule = tuple[tuple[str, ...], Finder]
"""Literal cues, and the finder to call wherever one of them stands."""

_FOLLOWERS = (
    "abcdfgiklmnprstuvwxy baceijlorsuy cacehiklortu dadeilorsuy eabcdefgilmnpqrstvwxy faefilortu gaehilnorsu "
    "haeiort iabcdefgklmnoprstvxz jeos keins ladefilopstuy mabeimopsu nacdefgiklnopstuvy "
    "oabcdefgiklmnoprstuvw paehiloprstuy qu racdefgiklmnoprstuvwy sacehiklopstuwy tacdefhiloprstuwy "
    "uabcdefgilmnprst vaeio waehinors xaceipt yinopst ze"
)
"""Each letter, and then those that usually follow it."""
_USUAL_PAIRS = frozenset(
    spelling
    for entry in _FOLLOWERS.split()
    for pair in (entry[0] + follower for follower in entry[1:])
    for spelling in (pair, pair.title(), pair.upper())
)
"""The pairs of letters that make up 97% of those in the words of Python's standard library."""
_RANDOM_FROM = 0.5
"""The share of unusual pairs. Random letters and digits have about 0.75, and identifiers about 0.2."""
_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")
_HEXADECIMAL = re.compile(r"(?=.*\d)(?=.*[a-fA-F])(?:0x)?[0-9a-fA-F][0-9a-fA-F-]{15,}$")
_STAND_IN = re.compile(
    r"\[REDACTED|\$[{(]|\{\{|\$(?:[A-Z_][A-Z_]*\d{0,2}|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)(?![\w!@#%^&*])"
    r"|<[A-Za-z_ -]*(?:>|$)|[{\[][\w .:-]*[}\]]?$|[*•.…x_-]+$|%(?:[svqd]$|\(|[A-Z_]+%)|`|(?i:xxxx|your[_ -])"
    r"|.{0,8}(?:\.\.\.|…|\*\*\*+)$"
)
_CODE = re.compile(
    r"[&*!@]?[A-Za-z_$][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_$][\w$]*)+[!?]?$|[&*]?[A-Za-z_$][\w$.:]*[(\[<]"
    r"|[a-z]+(?:_[a-z]+\d*)+$|[A-Z]+(?:_[A-Z]+\d*)+$"
)
_NOT_A_VALUE = re.compile(
    r"[~.]{0,2}/[\w.@-]+/[\w./@-]*$|[~.]{1,2}/|[a-z][a-z+]*://|--?[a-z][a-z-]*(?:=|$)"
    r"|(?i:true|false|null|nil|none|undefined|str|string|bytes|bool(?:ean)?|number|int|any|required|optional"
    r"|text|varchar|yes|no|on|off|write|read|inherit|include|omit|same-origin)\W?$"
)
_TECHNICAL = re.compile(
    r"(?i:(?:[a-z]*(?:sha|base|utf|auth|argon|pbkdf|ipv|tls|ssl|python|http|pkcs|sqlite|lib|pg)|u?int|float"
    r"|md|aes|rsa|[hre]s|e[cd]|[xsvke]|win|arm|amd|node|java|postgres|ubuntu)-?\d+(?:id|[a-z])?(?:-[a-z]+)*$(?<!\d{4})(?<!123))"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+$|.*[/\\=(\[{<|]|[\w.-]+\.[a-z]{1,5}(?::\d+)*$|[\d:.TZ+-]+$|v?\d+[.x]\d"
    r"|[0-9a-f]{7,12}$|[0-9a-f]{40}$|[A-Z]+-\d+$|\d+-?[a-z-]+$|[\w.-]+:[\d.]+$"
)
"""Words with a digit that are no password: `sha256`, an address, a file, a time, a version, a ticket."""


def spellings(*words: str) -> tuple[str, ...]:
    return tuple(spelling for word in words for spelling in (word, word.capitalize(), word.upper()))


def is_stand_in(value: str) -> bool:
    """Tells whether the value only holds a secret's place: `$TOKEN`, `<password>`, `****`."""
    return bool(_STAND_IN.match(value))


def is_literal(value: str) -> bool:
    """Tells whether the value could be a secret at all, unlike a stand-in, a path, a flag or a keyword."""
    return not (_STAND_IN.match(value) or _NOT_A_VALUE.match(value))


def is_code(value: str) -> bool:
    """Tells whether an unquoted value reads as an expression, such as `settings.token` or `load(`."""
    return bool(_CODE.match(value)) and not any(
        looks_random(part) for part in _ALPHANUMERIC.findall(value) if len(part) >= 8
    )


def is_hexadecimal(value: str) -> bool:
    """Tells whether the value is 16 or more hexadecimal digits, or a UUID."""
    return bool(_HEXADECIMAL.match(value[:200]))


def looks_random(value: str) -> bool:
    """Tells whether neighbouring characters go together as rarely as they do in generated text."""
    pairs = [
        first + second for part in _ALPHANUMERIC.findall(value[:200]) for first, second in pairwise(part)
    ]
    unusual = sum(pair not in _USUAL_PAIRS and not pair.isdigit() for pair in pairs)
    return len(pairs) >= 5 and unusual >= _RANDOM_FROM * len(pairs)


def looks_like_password(word: str) -> bool:
    """Tells whether a word mixes letters with digits or signs as passwords do, and other words do not."""
    if not 6 <= len(word) <= 100 or not is_literal(word) or _TECHNICAL.match(word) or is_code(word):
        return False
    mixed = re.search(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]", word) and re.search(r"[A-Za-z]", word)
    return bool(mixed) or (len(word) >= 10 and looks_random(word))
