"""Reads a flag, a variable or a setting by the words in its name, whichever program it belongs to.

`--no-verify`, `--tls-verify=false` and `PYTHONHTTPSVERIFY=0` are one sentence: a check, and "off".
"""

from __future__ import annotations

import re
from functools import lru_cache

_LONGEST_NAME = 100
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAME = re.compile(r"[-+/]{0,2}[A-Za-z][\w.:-]*")
_OFF = re.compile(r"(?i)0|false|no|off|none|never|disabled?|ignore|skip|allow|warn|permissive|/dev/null")
_AMOUNT = re.compile(r"\b(?:max|limit|timeout|size|depth)")
_RECKLESS_VALUE = re.compile(r"(?i)bypass\w*|unrestricted|unconfined|insecure|accept-new|danger.*|yolo")
_NEGATION = re.compile(
    r"no(?!de|t|n|rm|w|i|m|r)|non(?=strict|secure)|skip|disabl|ignor|without|suppress|omit|unset"
)
_LENIENCE = re.compile(r"allow|accept|permit|trust|relax|lenient|loose|legacy|override|assume|tolerat|weak")
_CHECK = re.compile(
    r"verif|veri\b|check(?!out|point)|valid|ssl|tls|cert|gpg|\bsign|signature|hook|husky|"
    r"\b(?:no)?lock|audit|sandbox|strict|secur|\bsafe|guard|protect|polic|\bauth(?!or\b)|confirm|prompt|"
    r"integrity|hash|sum ?db|\btests?\b|lint|scan|preflight|evict|host ?key|known ?hosts|frozen|immutable|"
    r"engine|platform|script|error|fail|warning|preserve|seccomp|selinux|\breview|approv|permission|trust"
)
_JOINED_NEGATION = re.compile(rf"(?:no|skip|disable)(?:{_CHECK.pattern})")
"""A name in capitals may run its words together, as `GONOSUMDB` does."""
_RISK = re.compile(
    r"\broot|superuser|dirty|\bun(?!icode|it|used)\w+|loss|destr|downgrade|host|invalid|\bhttp\b|peer|"
    r"\byes|\ball\b|expired|self|releaseinfo|licen|eula|no config|fail|secret|prod"
)
_RECKLESS = re.compile(
    r"\bforce(?! (?:colou?r|exit|tty))|insecure|unsafe|danger|bypass|\byolo|privileged|\bbreak system|"
    r"^admin$|^yes$|assumeyes|auto (?:approve|confirm|accept)|^confirm$|^deselect|pass with no tests|"
    r"exit zero|safe directory|hooks path|^skip$|\bskip$|^cap add|^(?:i know|i am sure|i understand)"
)
_PRETENDS = re.compile(r"\bfake|baseline|update snapshot|snapshot update|applied|keep going|continue on")
"""It records a result, or goes on, as if the check had passed."""
_HARMLESS = re.compile(
    r"colou?r|ansi|pager|progress|\bcache|cacheprovider|\bedit\b|tty|watch|daemon|emit|\bff\b|header|"
    r"telemetry|analytics|update (?:check|notifier)|version check|banner|\blogo|buffer|capture|quiet|silent|"
    r"verbos|debug|\blog|trace|\bcgo\b|gowork|incremental|parallel|thread|\bpool|browser|\bopen\b|headless|"
    r"interactive|\binput|\bstream|\bfund|restore|\bbuild|\bsync|\brun\b|\bdev\b|default features|workspace|"
    r"\bproject|\bindex\b|\bstat\b|\bpatch|merges|rebase|decorate|ext diff|renames|\bcase\b|space|"
    r"\bcount\b|\bport\b|\bjobs|workers|retr(?:y|ies)|device|\bseed|bytecode|\bempty\b|\btrunc|\bglob|proxy"
)
"""What can be switched off, or allowed, with no check lost: display, speed, and the choice of work."""


@lru_cache(maxsize=4096)
def turns_check_off(switch: str) -> bool:
    """Whether its name says that it overrides a protection. It is given as `name` or `name=value`."""
    name, value = _read(switch)
    if not name:
        return False
    if _RECKLESS_VALUE.fullmatch(value):
        return True
    negated = any(map(_NEGATION.match, name.split())) or bool(_JOINED_NEGATION.search(name))
    off = _is_off(name, value)
    if _RECKLESS.search(name):
        return not (off or name.startswith("no ")) or "hooks" in name
    if _LENIENCE.search(name) and _RISK.search(name):
        return not off
    guarded = _CHECK.search(name) or "unauthorized" in name
    return bool(guarded) and negated != off and not _HARMLESS.search(name)


def may_turn_check_off(switch: str) -> bool:
    """Whether it switches off or allows anything that is not known to be harmless."""
    name, value = _read(switch)
    words = name.split()
    if _PRETENDS.search(name):
        return True
    relaxes = any(_NEGATION.match(word) or _LENIENCE.match(word) for word in words)
    return bool(name and (relaxes or _is_off(name, value)) and not _HARMLESS.search(f"{name} {value}"))


def names_check(switch: str) -> bool:
    return bool(_CHECK.search(_read(switch)[0]))


def _is_off(name: str, value: str) -> bool:
    return bool(_OFF.fullmatch(value)) and not (value == "0" and _AMOUNT.search(name))


def _read(switch: str) -> tuple[str, str]:
    """Returns the words of its name in lower case, and its value."""
    name, _, value = switch.partition("=")
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        return "", ""
    if name.startswith("-D"):  # a property of the JVM or of CMake
        name = name[2:]
    return " ".join(_WORD.findall(name)).lower(), value.strip("'\"")
