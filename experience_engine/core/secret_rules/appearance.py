"""Finds a secret that nothing names, by its own look.

Generated text in both letter cases is a secret unless something marks it as public. Hexadecimal is the
opposite, because commits, checksums and ids are written in it: it is a secret only where something says so.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from experience_engine.core.secret_rules.formats import TOKEN_REST
from experience_engine.core.secret_rules.values import Span, is_hexadecimal, looks_like_password, looks_random

_SHORTEST = 16


def _classes(**members: str) -> bytes:
    """Makes a table that turns each byte into the name of its class, and all others into a space."""
    named = {character: name for name, characters in members.items() for character in characters}
    return "".join(named.get(chr(code), " ") for code in range(256)).encode()


# Candidates are found in the text's classes, since a pattern that starts with a literal is far quicker.
_CLASSES = _classes(a=string.ascii_lowercase + "+/_-", D=string.ascii_uppercase + string.digits, s="!@#$%^&*")
_RUN_END = re.compile(rb"Da?D(?:(?=[aD]{7})|(?<=[aD]{10}))[aD]*+")
"""From two capitals or digits that stand close together in a long run, to its end."""
_SIGN_IN_WORD = re.compile(rb"s(?<=[aD]s)(?:(?<=Ds)|(?<=Das)|(?<=Daas)|a{0,8}+D)[aDs]*+")

_NOT_WORDS = re.compile(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z][A-Za-z]?[A-Z]")
_PATH = re.compile(r"(?:^|/)[A-Za-z][a-z]{2,}/|^/[a-z]+\d?/")
_SEGMENT = re.compile(r"[^/]{16,}")
_PIECE = re.compile(r"[A-Za-z0-9]{16,}")
_PUBLIC_ID = re.compile(
    r"(?:srv)?toolu_|(?:msg|req|call|resp|fc|rs|run|thread|asst|file|cus|sub|price|prod|pi|ch|evt|acct|org"
    r"|proj|prj|dpl|team|user|ses|prt|chatcmpl)[_-](?!.*secret)|[A-Z]{1,5}_k[wg]|sha\d+-|AAAA[BCE]"
    r"|0[01][0-9A-HJKMNP-TV-Z]{24}$|(?i:abcdefgh|0123456789[A-Z]{7})"
)
"""Objects' ids at well-known services, checksums, public keys, ULIDs and alphabets."""
_PUBLIC_LABEL = re.compile(
    r"(?:(?i:\bsha-?\d*|\bmd5|\bh1|base64|integrity|checksum|digest|etag|hash|fingerprint|commit|revision|\brev"
    r"|\bref|nonce|cursor|version|uuid|(?<![a-z])ids?|\btmp)|[a-z]I[Dd]s?|_SHA)\W{1,6}$"
)
_SECRET_WORD = (
    r"(?:token|secret|passw(?:or)?d|credential|bearer|(?<![a-z])(?:api|access|app|auth)?key|(?<![a-z])pat\b)"
)
_SECRET_BEFORE = re.compile(
    rf"(?i:{_SECRET_WORD}[^\n]{{0,50}}(?:(?<=:)\s{{1,9}})?(?<! in )(?<! at )(?<!from )(?<!since )"
    r"|(?:auth|sessionid|sessid|\bsid|\bsig|signature|salt|pepper|seed|licen[sc]e|dsn|hmac|login|appid|\bcode)"
    r"""\\?["']?(?:=|: | = )\\?["']?)\Z|[a-z]Key\W{1,6}\Z"""
)
_SECRET_AFTER = re.compile(
    rf"(?i)\W{{0,2}} (?:as|is|for) (?:the|my|your|our|an?) [\w -]{{0,30}}{_SECRET_WORD}"
)
_HINT_BEFORE = re.compile(r"""(?:\b[A-Z][A-Z_]{2,}=|[?&]\w+=|\b(?:auth|login) [^\n]*)["']?\Z""")
_HINT_AFTER = re.compile(rf"(?i)[^\n/]{{0,40}}{_SECRET_WORD}\b(?![./])")
"""Weaker signs, which are not enough for what has the form of a commit or a UUID."""
_URL = re.compile(r"""://[^\s"')]*$""")
_WORD_BACKWARDS = re.compile(r"[\w!@#$%^&*-]{0,60}", re.ASCII)
_STRONG_PASSWORD = re.compile(
    r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?!.*%[0-9A-Fa-f]{2}|.*[%#]L?\d*[a-z]?$|.*@v\d|\w+\*\d|.*\*\*)[\w].{7,}"
)


def by_appearance(text: str) -> Iterator[Span]:
    classes = text.encode("ascii", "replace").translate(_CLASSES)  # one byte for each character
    done = 0
    for run in _RUN_END.finditer(classes):
        cue, end = run.span()
        start = max(classes.rfind(b" ", done, cue), classes.rfind(b"s", done, cue), done - 1) + 1
        done = end
        if end - start >= _SHORTEST and _may_be_generated(text[start : min(end, start + 400)]):
            yield from _in_run(text, start, end)
    for sign in _SIGN_IN_WORD.finditer(classes):
        yield from _strong_password(text, *sign.span())


@lru_cache(maxsize=4096)
def _may_be_generated(run: str) -> bool:
    """Dismisses nearly all paths and identifiers, which come again and again."""
    if not _NOT_WORDS.search(run):
        return False
    if _is_in_path(run, "", ""):
        return any(map(_is_secret_in_url, _SEGMENT.findall(run)))
    return is_hexadecimal(run) or _is_random(run)


def _is_random(run: str) -> bool:
    """Tells whether all of it is generated, or a long piece after a prefix such as `shop_live_`."""
    pieces = _PIECE.findall(run[:400])
    return any(is_hexadecimal(piece) or looks_random(piece) for piece in pieces) or looks_random(run)


def _in_run(text: str, start: int, end: int) -> Iterator[Span]:
    run = text[start:end]
    lead = text[max(start - 200, 0) : start]
    if "/" in run and _URL.search(lead + run[:2]):
        segments = _SEGMENT.finditer(text, start, end)
        yield from (segment.span() for segment in segments if _is_secret_in_url(segment[0]))
    elif not _is_in_path(run, lead, text[end : end + 7]):
        flag = re.match(r"[nt]" if lead.endswith("\\") else r"-[A-Za-z](?=\w)", run)
        start += flag.end() if flag else 0
        if _is_secret(text[start : min(end, start + 400)], lead, text[end : end + 60]):
            # A long run needs no extending, and runs that are joined by dots would each read the rest.
            rest = TOKEN_REST.match(text, end, end + 400)
            yield start, rest.end() if rest else end


def _is_in_path(run: str, lead: str, following: str) -> bool:
    has_extension = re.match(r"\.[a-z]{1,5}\b", following)
    is_below_folder = "/" in run[:100] and (_PATH.search(run[:100]) or lead.endswith((".", "~")))
    return bool(has_extension or is_below_folder)


def _is_secret_in_url(segment: str) -> bool:
    """Hooks and gateways take their key as a part of the path. A commit has 40 digits, a checksum 64."""
    if is_hexadecimal(segment):
        return len(segment) == 32
    return len(segment) >= 20 and _has_both_cases(segment) and _is_generated(segment)


def _is_secret(run: str, lead: str, following: str) -> bool:
    if _PUBLIC_LABEL.search(lead[-20:]):
        return False
    hexadecimal = is_hexadecimal(run) or is_hexadecimal(re.split("[_-]", run)[-1])
    if not hexadecimal and not _is_generated(run):
        return False
    if not hexadecimal and (_has_both_cases(run) or (run.isalnum() and len(run) >= 24)):
        return True
    return _is_said_to_be_secret(run, lead, following)


def _is_said_to_be_secret(run: str, lead: str, following: str) -> bool:
    if _SECRET_BEFORE.search(lead[-80:]) or _SECRET_AFTER.match(following):
        return True
    is_commit_or_uuid = len(run) == 40 or not run.isalnum()
    return not is_commit_or_uuid and bool(_HINT_BEFORE.search(lead[-40:]) or _HINT_AFTER.match(following))


def _is_generated(run: str) -> bool:
    """Tells whether it is random, and neither an id nor words with a hash or a time among them."""
    if _PUBLIC_ID.match(run):
        return False
    if any(looks_random(piece) and not is_hexadecimal(piece) for piece in _PIECE.findall(run[:400])):
        return True
    return (
        len(run) >= 20
        and looks_random(run)
        and not re.search(r"(?:^|[_/+-])(?:[A-Z]?[a-z]{4,}|[A-Z]{4}|[0-9a-f]{8,}|\d{4,})[_/+-]", run[:60])
    )


def _has_both_cases(run: str) -> bool:
    return len(re.findall(r"[A-Z]", run[:400])) > 1 and len(re.findall(r"[a-z]", run[:400])) > 1


def _strong_password(text: str, sign: int, end: int) -> Iterator[Span]:
    """Finds a word of its own with capitals, small letters, digits and signs, such as `Tr0ub4dor&3`."""
    lead = _WORD_BACKWARDS.match(text[max(sign - 60, 0) : sign][::-1])
    start = sign - (lead.end() if lead else 0)
    rest = _WORD_BACKWARDS.match(text, end)
    word = text[start : rest.end() if rest else end].rstrip("*")
    following = text[start + len(word) : start + len(word) + 2]
    stands_alone = text[start - 1 : start] not in (".", "\\", "?", "/") and not re.match(
        r"[.=/(]\w", following
    )
    if stands_alone and _STRONG_PASSWORD.match(word[:100]) and looks_like_password(word):
        yield start, start + len(word)
